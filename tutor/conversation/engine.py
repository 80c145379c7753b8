"""One engine for three ways in: the shell, one line and a pipe."""

from tutor.conversation import dispatch
from tutor.conversation.grammar import Completions, complete_arguments
from tutor.conversation.place import Place
from tutor.conversation.registry import COMMANDS, command_offers
from tutor.conversation.session import Session
from tutor.core.replies import Reply
from tutor.lab.trainer import Trainer
from tutor.subjects import catalog
from tutor.training.worker import Workers


class Engine:
    def __init__(self, place: Place, workers: Workers, interactive: bool = False) -> None:
        self.session = Session(place, Trainer(workers), interactive)
        self.command_names, self.model_names = set(COMMANDS), set(catalog.built_in())

    def respond(self, line: str) -> Reply:
        return dispatch.respond(self.session, COMMANDS, line)

    def complete(self, text: str) -> Completions:
        name, space, rest = text.partition(" ")
        if not space:
            return Completions(command_offers())
        command = COMMANDS.get(name.casefold())
        return complete_arguments(command, self.session, rest) if command else Completions()
