"""HTML: a page's main text, without its menus and scripts, and the tables in Markdown."""

import re
import warnings

from markdown_it import MarkdownIt

from akb_assets.documents.dating import day_of, stated_day
from akb_assets.documents.formats.plain import page
from akb_assets.documents.records import Draft, File

_DATES = [
    f"string(//meta[@property='{name}' or @name='{name}' or @itemprop='{name}']/@content)"
    for name in ("article:modified_time", "dateModified", "article:published_time", "date")
]
_UNSEEN = "//script | //style | //template | //nav | //*[@hidden] | //svg"
_NOTION_PAGE = "//article[.//*[@class='page-title']][.//*[@class='page-body']]"
_TABLE = re.compile(r"<table\b(?:(?!<table\b).)*?</table>", re.I | re.S)
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference"])


def read(file: File, html: str) -> Draft:
    with warnings.catch_warnings(action="ignore"):
        import trafilatura
    from lxml import html as lxml  # type: ignore[import-untyped]

    tree = lxml.document_fromstring(
        html.encode(), lxml.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    title = " ".join(tree.xpath("string(//title)").split())
    heading = " ".join(tree.xpath("string(//h1)").split())
    for unseen in tree.xpath(_UNSEEN):
        unseen.drop_tree()
    for figure in tree.iter("figure"):
        figure.tag = "div"
    # The date often stands in a byline or footer, which the main text leaves out.
    date = next(filter(None, (day_of(tree.xpath(each)) for each in _DATES)), None)
    date = date or stated_day("\n".join(filter(None, map(str.strip, tree.itertext()))))
    # Where a page marks its content, no guess at it is needed.
    marked = tree.xpath(_NOTION_PAGE) or tree.xpath("//main | //*[@role='main']")
    if len(marked) == 1:
        main = lxml.tostring(marked[0], encoding="unicode", with_tail=False)
    else:
        main = (
            trafilatura.extract(
                lxml.tostring(tree, encoding="unicode"),
                output_format="html",
                favor_recall=True,
                include_comments=False,
                include_formatting=True,
            )
            or ""
        )
    text = _markdown_of(main)
    if text and heading and not re.search("^# ", text, re.M):
        text = f"# {heading}\n\n{text}"
    return page(file, "html", re.sub(r"\n\s*\n", "\n\n", text), title, date)


def with_plain_tables(markdown: str) -> str:
    """Writes HTML tables as Markdown's own, whose rows can be quoted and read as rules."""

    def converted(table: re.Match[str]) -> str:
        is_block = table.start() in starts
        return f"\n{_markdown_of(table[0])}\n" if is_block else table[0]

    if not _TABLE.search(markdown):
        return markdown
    lines = [0, *(each.end() for each in re.finditer("\n", markdown))]
    blocks = (token.map for token in _BLOCKS.parse(markdown) if token.type == "html_block")
    starts = {lines[span[0]] for span in blocks if span}
    return _TABLE.sub(converted, markdown)


def _markdown_of(html: str) -> str:
    from markdownify import markdownify

    return markdownify(
        html,
        heading_style="atx",
        bullets="-",
        strip=["a", "img", "button"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        wrap=True,
        wrap_width=None,
    ).strip()
