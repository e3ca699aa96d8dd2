"""No value on a command line is dropped: a repeated option adds up, or is refused.

An option adds up if its type is a list, as in `Annotated[list[str] | None, typer.Option()]`.
"""

import copy
from typing import Any

from typer.core import TyperCommand


class CommandRefusingRepeats(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A twin whose options can all be repeated collects every value that was given.
        twin = copy.copy(self)
        twin.params = [copy.copy(param) for param in self.params]
        single = [p for p in twin.params if p.param_type_name == "option" and not p.multiple]
        for option in single:
            option.multiple = True
        given = twin.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(set(values := given.get(str(option.name), ()))) > 1:
                name = "/".join([option.opts[0], *option.secondary_opts])
                listed = " and as ".join(f"{value!r:.40}" for value in values)
                raise ValueError(f"{name} takes one value, but is given as {listed}. Give it once.")
        return super().parse_args(ctx, args)
