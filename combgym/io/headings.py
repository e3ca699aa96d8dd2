"""What a column's heading says that it holds: a measure, an identifier or a total."""

import re
import unicodedata

_MEASURES = re.compile(
    r"weight|length|cost|time|distance|dist|delay|latency|duration|probability|prob|chance|price"
    r"|fare|capacity|speed|rating|score|value|count|amount|yield|rate|km|kms|miles?|met(er|re)s"
    r"|kilomet(er|re)s|ms|secs?|seconds|mins?|minutes|hours|eur|usd"
)
_IDENTIFIERS = re.compile(
    r"(osm|link|edge|arc|object|way|[fguo])?id|uuid|identifier|no|nr|num|number|index|idx|row|key"
    r"|ref|serial|(post|zip)?code|zip|name|label|type|kind|class|category|group|unnamed"
    r"|link|edge|arc|road|route|line|street|highway|flight|year|date|timestamp"
)
_TOTALS = re.compile(
    r"(grand|sub)?total[es]?|totaal|totalt|sum|suma|summ[ae]|somm[ae]|(ins)?gesamt(summe)?"
    r"|razem|toplam|celkem|yhteensä|összesen|итого|всего|сумма|合計|合计|总计|總計|합계|총계"
)
_OF_A_TOTAL = {
    *("grand", "sub", "row", "column", "general", "général", "geral", "overall", "net"),
    *("in", "eur", "usd", "gbp", "chf"),
}
_UNIT = re.compile(r"\([^()]*\)|\[[^][]*\]")


def words(heading: str) -> list[str]:
    """The words and numbers of a heading, in lower case: from, node and id for "FromNodeID"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", heading))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_measure(heading: str) -> bool:
    """Whether it names a quantity, as "km" and "Travel time (s)" do, but "cost code" does not."""
    return any(map(_MEASURES.fullmatch, words(heading))) and not is_identifier(heading)


def is_identifier(heading: str) -> bool:
    """Whether it names an id, a code or a name, as "link_id" does, but "link length" does not."""
    found = [word for word in words(heading) if not word.isdecimal()]
    if heading.endswith("#") or found[:1] == ["id"]:
        return True
    is_rate = "per" in found or "of" in found  # "cost per link", "number of ids"
    return bool(found and _IDENTIFIERS.fullmatch(found[-1])) and not is_rate


def is_total(heading: str) -> bool:
    """Whether it says "total" and no more, as "Grand total (EUR)" does, but "Total Recall" not."""
    found = [word for word in words(_UNIT.sub("", heading)) if word not in _OF_A_TOTAL]
    return heading in ("Σ", "∑") or (bool(found) and all(map(_TOTALS.fullmatch, found)))


def mentions_total(heading: str) -> bool:
    return is_total(heading) or any(map(_TOTALS.fullmatch, words(heading)))


def mentions_mean(heading: str) -> bool:
    return not {"mean", "average", "avg", "mittelwert", "moyenne"}.isdisjoint(words(heading))
