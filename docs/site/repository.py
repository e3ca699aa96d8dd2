"""Pages from files outside docs/: the README, the changelog, the contributors' guide, examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "CHANGELOG.md": "changelog.md",
}


def with_site_links(markdown: str) -> str:
    """Links that are right in the repository, pointed at the same things in the site."""
    markdown = re.sub(r"\]\(docs/", "](", markdown)
    outside = r"\]\(((?:\.\./)*?)(?:\.\./)?"  # keeps all but the step out of docs/
    markdown = re.sub(outside + r"examples/(\w+)\.py\)", r"](\1examples.md#\2py)", markdown)
    for name, page in PAGES.items():
        markdown = re.sub(outside + re.escape(name), rf"](\1{page}", markdown)
    return markdown


def examples() -> str:
    sections = (
        f"## {path.name}\n\n```python\n{path.read_text(encoding='utf-8')}```\n"
        for path in sorted((ROOT / "examples").glob("*.py"))
    )
    return "\n".join(["# Example scripts\n\nThese are in the folder `examples`.\n", *sections])


def files() -> dict[str, str]:
    copies = {page: (ROOT / name).read_text(encoding="utf-8") for name, page in PAGES.items()}
    return copies | {"examples.md": examples()}
