"""The typed line: its completion, highlighting, history and keys."""

import re
from collections.abc import Callable, Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer, PygmentsLexer

from tutor.conversation.session import Session
from tutor.core.replies import Refusal
from tutor.course.grading import starts_code
from tutor.storage.store import Store
from tutor.terminal.text import printable

LONGEST_STYLED = 3000


def is_code(session: Session, text: str) -> bool:
    if session.python:
        return True
    if not text or not (task := session.place.task) or task.kind != "code":
        return False
    return starts_code(text)


def next_indent(line: str) -> str:
    depth = len(line) - len(line.lstrip())
    if re.match(r"\s*(return|break|continue|pass|raise)\b", line):
        return " " * (depth - 4)
    return " " * (depth + 4 * line.rstrip().endswith(":"))


class SavedHistory(History):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store

    def load_history_strings(self) -> Iterable[str]:
        return self.store.history()

    def store_string(self, string: str) -> None:
        if len(string) <= LONGEST_STYLED:
            self.store.add_history(string.encode(errors="replace").decode())


class LineCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        self.session.loaded.wait()
        from tutor.conversation.commands.registry import COMMANDS, command_offers

        text = document.text_before_cursor.lstrip()
        if len(text) > LONGEST_STYLED or "\0" in text or is_code(self.session, text):
            return
        name, *words = re.split(" +", text)
        command = COMMANDS.get(name.casefold())
        try:
            offers = [*command.complete(self.session, words)] if command and words else []
        except (Refusal, OSError):
            offers = []
        last = (words or [name])[-1]
        for word, description in offers if words else command_offers():
            if word.casefold().startswith(last.casefold()):
                yield Completion(word, -len(last), printable(word), printable(description))
        if command and command.path_after is not None and len(words) > command.path_after:
            path = text.split(" ", command.path_after + 1)[-1].lstrip(" \"'")
            if path:
                yield from PathCompleter(expanduser=True).get_completions(Document(path), event)


class LineLexer(Lexer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        if not 0 < len(document.text) <= LONGEST_STYLED:
            return lambda number: [("", document.lines[number])]
        if is_code(self.session, document.text):
            from pygments.lexers.python import PythonLexer

            return PygmentsLexer(PythonLexer).lex_document(document)
        return lambda number: self.styled(document.lines[number])

    def styled(self, line: str) -> StyleAndTextTuples:
        if not self.session.loaded.is_set():  # A key's echo never waits for an import.
            return [("", line)]
        from tutor.conversation.commands.registry import COMMANDS
        from tutor.models.catalog import built_in

        spans: StyleAndTextTuples = []
        for index, part in enumerate(re.findall(r"[^\W\d][\w-]*=?|[\d.]+|.", line)):
            if index == 0 and part.casefold() in COMMANDS:
                spans.append(("class:command", part))
            elif index == 2 and part.casefold() in built_in():
                spans.append(("class:model", part))
            elif part[-1] == "=" and part[0].isalpha():
                spans.append(("class:option", part))
            else:
                spans.append(("class:number" if part[0].isdigit() else "", part))
        return spans


def key_bindings(
    session: Session, suggestion: Callable[[], str], text: Callable[[], str]
) -> KeyBindings:
    keys = KeyBindings()
    offered = Condition(lambda: not text() and bool(suggestion()))
    editing = Condition(lambda: is_code(session, text())) & ~is_searching

    @keys.add("tab", filter=offered)
    @keys.add("right", filter=offered)
    def take_suggestion(event: KeyPressEvent) -> None:
        # A starter's closing `...` is the gap to fill, so the cursor takes its place.
        event.current_buffer.insert_text(suggestion().removesuffix("..."))

    @keys.add("tab", filter=editing & ~has_completions)
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("    ")

    @keys.add("backspace", filter=editing)
    def dedent(event: KeyPressEvent) -> None:
        before = event.current_buffer.document.current_line_before_cursor
        event.current_buffer.delete_before_cursor(
            (len(before) - 1) % 4 + 1 if before.isspace() else 1
        )

    @keys.add("enter", filter=editing)
    def new_line_or_run(event: KeyPressEvent) -> None:
        session.loaded.wait()
        from tutor.conversation.commands.python import is_complete

        buffer = event.current_buffer
        document = buffer.document
        if document.on_last_line and not document.current_line.strip():
            if not buffer.text.rstrip().endswith(":"):  # An empty body can only be a slip.
                buffer.validate_and_handle()
        elif session.python and document.line_count == 1 and is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n" + next_indent(document.current_line_before_cursor))

    return keys
