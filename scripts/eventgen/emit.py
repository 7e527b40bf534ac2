# SPDX-License-Identifier: GPL-2.0-only
"""The tables as C."""
from collections.abc import Iterable

from .tables import Table

BANNER = ("/* SPDX-License-Identifier: GPL-2.0-only */\n"
          "/* Written by scripts/gen-events from events/. Do not edit. */\n")


def array(declaration: str, rows: Iterable[str]) -> str:
    body = "".join(f"\t{row},\n" for row in rows)
    return f"\nstatic const {declaration}[] = {{\n{body}}};\n"


def braces(*fields: object) -> str:
    return "{ " + ", ".join(map(str, fields)) + " }"


def quoted(text: str) -> str:
    return '"' + "".join(chr(byte) if 0x20 <= byte < 0x7f and byte not in b'"\\?'
                         else f"\\{byte:03o}" for byte in text.encode(errors="replace")) + '"'


def driver_header(table: Table) -> str:
    events = sorted((event for event in table.events if event.in_sysfs), key=lambda e: e.code)
    named = (braces(quoted(name), f"{event.code:#04x}")
             for event in events for name in (event.name, *event.aliases))
    generic = (braces(f".pmu = {quoted(pmu) if pmu else 'NULL'}", f".type = {event.type}",
                      f".config = {event.code:#x}", f".code = {code:#04x}")
               + f" /* {event.name} */" for event, code, pmu in table.generics)
    return (BANNER + array("struct pmu_named_event pmu_named_events", named)
            + array("struct pmu_generic_event pmu_generic_events", generic))


class Strings:
    """Every string once, known by its offset, so that the tables need no relocation."""

    def __init__(self) -> None:
        self.offsets = {"": 0}
        self.size = 1

    def __call__(self, text: str) -> int:
        if text not in self.offsets:
            self.offsets[text] = self.size
            self.size += len(text.encode(errors="replace")) + 1
        return self.offsets[text]

    def definition(self) -> str:
        lines = "".join("\n\t" + quoted(text + "\0") for text in self.offsets)
        return f"\nstatic const char strings[] ={lines};\n"


def nicknames(name: str) -> str:
    """cortex-a57-a72 also answers to cortex-a72 and a72."""
    family, *models = name.split("-")
    return " ".join([name, *(f"{family}-{model}" for model in models), *models])


def cli_header(tables: list[Table]) -> str:
    """The arrays of cli/event/table.c, in the order of the fields in cli/event/table.h."""
    text = Strings()
    events: dict[str, int] = {}
    metrics: dict[str, int] = {}
    members: list[str] = []
    generics: list[str] = []
    generic_spans: dict[tuple[str, ...], int] = {}
    rows = []

    def span(pool: dict[str, int], items: dict[str, bool]) -> str:
        members.extend(braces(pool.setdefault(row, len(pool)), int(listed))
                       for row, listed in items.items())
        return braces(len(members) - len(items), len(items))

    for table in tables:
        event_span = span(events, {
            braces(text(e.name), text(" ".join(e.aliases)), text(e.brief), text(e.details),
                   text(e.scale_unit), hex(e.code), e.minimum_period, e.type, e.counters,
                   int(e.in_sysfs)): listed for e, listed in table.events.items()})
        metric_span = span(metrics, {
            braces(*map(text, (m.name, m.groups.replace(";", " "), m.brief, m.formula,
                               " ".join(m.program), m.scale_unit))): True
            for m in table.metrics})
        mapped = tuple(braces(text(pmu), hex(event.code), hex(code), event.type)
                       for event, code, pmu in table.generics)
        if mapped not in generic_spans:
            generic_spans[mapped] = len(generics)
            generics += mapped
        rows.append(braces(text(table.name), text(nicknames(table.name)), text(table.arch),
                           text(" ".join(table.ids)), event_span, metric_span,
                           braces(generic_spans[mapped], len(mapped))))
    return (BANNER + text.definition() + array("struct table_event events", events)
            + array("struct table_metric metrics", metrics)
            + array("struct table_member members", members)
            + array("struct table_generic generics", generics)
            + array("struct cpu_table tables", rows))
