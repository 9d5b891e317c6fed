import pytest

from spamnb.mail import parse


def read(html):
    return parse("Content-Type: text/html\n\n" + html)


@pytest.mark.parametrize(
    "filler",
    [
        '<div style="DISPLAY : none !important">filler</div>',
        '<span style="display&#58;/**/none">filler</span>',
        '<span style="visibility:hidden"><b>filler</b></span>',
        '<span style="opacity:0"><b style="opacity:1">filler</b></span>',
        '<span style="font-size:1px"><b style="font-size:1.2em">filler</b></span>',
        '<span style="font:0/0 a">filler</span>',
        '<span style="color:transparent">filler</span>',
        '<span style="color:rgba(0,0,0,0)">filler</span>',
        '<font color="#FEFEFE">filler</font>',
        '<span style="background:#000"><i style="color:rgb(0, 0, 0)">filler</i></span>',
        '<span style="background:teal;color:teal">filler</span>',
        '<div style="max-height:0;overflow:hidden">filler</div>',
        '<div style="position:absolute;left:-9999px">filler</div>',
        "<span hidden>filler</span>",
        '<style>p,.x{display:none}</style><span class="a x">filler</span>',
        '<style><!-- span#x{font-size:0} --></style><span id="x">filler</span>',
        '<style>.x{color:white}</style><span class="x">filler</span>',
    ],
)
def test_hidden_text_is_evidence_but_not_body(filler):
    document = read(f"<div>Instant lo{filler}an</div>")
    assert document.body == "Instant loan"
    assert "hidden-line" in document.structure


@pytest.mark.parametrize(
    "html",
    [
        '<div style="font-size:0"><div style="font-size:14px">kept</div></div>',
        '<div style="font-size:0"><p style="font:700 1rem/0 Arial">kept</p></div>',
        '<div style="font-size:0"><font size="2">kept</font></div>',
        '<style>.col p{font-size:14px}</style><div class="col" style="font-size:0"><p>kept</div>',
        '<div style="visibility:hidden"><p style="visibility:visible">kept</p></div>',
        '<table><tr><td bgcolor="navy"><a style="color:#fff">kept</a></table>',
        '<div style="background:url(a.png);background-color:#fff"><p style="color:#fff">kept</div>',
        '<style>.a .b{background:#123}</style><div class="a"><p class="b" style="color:#fff">kept',
        '<style>body{background:black}</style><p style="color:white">kept</p>',
        '<div style="color:#fff"><p style="background:#000">kept</p></div>',
        '<div style="color:#fff"><a href="https://example.com">kept</a></div>',
        '<style>@media (max-width:600px){.x{display:none}}</style><p class="x">kept</p>',
        '<style>.menu .x{display:none}</style><p class="x">kept</p>',
        '<style>.x{display:none}</style><p class="x" style="display:block">kept</p>',
        '<p style="text-decoration:none;opacity:0.6;font-size:0.9em;line-height:0">kept</p>',
        '<table style="width:1px;overflow:hidden"><tr><td>kept</table>',
        "<title>no</title><script>no</script><!-- no --><style>no</style>kept",
    ],
)
def test_ordinary_templates_keep_their_text(html):
    document = read(html)
    assert document.body == "kept"
    assert "hidden" not in document.structure


def test_an_element_with_two_addresses_is_one_link():
    assert read('<img href="//example.com/a" src="//example.com/b">').links == "//example.com/a"


@pytest.mark.parametrize("paper", range(0, 246, 7))
def test_ink_near_any_shade_of_paper_is_hidden(paper):
    cell = '<td bgcolor="#{0:02x}{0:02x}{0:02x}"><p style="color:rgb({1},{1},{1})">word'
    assert read("<table>" + cell.format(paper, paper + 10)).body == ""
    assert read("<table>" + cell.format(paper, paper + 11)).body == "word"


def test_blocks_part_words_and_inline_tags_do_not():
    html = "<table><tr><td>a<TD>b</table>c<br/>d<p>V<b>i</b>a<!-- x -->gr&#97; &amp;</p>e"
    assert read(html).body == "a b c d Viagra & e"


def test_filler_is_told_from_a_preview_line():
    assert "hidden-text" in read(f"<p hidden>{'filler ' * 100}</p>shown").structure
    assert "hidden-line" in read(f"<p hidden>Your receipt{'&zwnj; ' * 500}</p>shown").structure


def test_a_large_page_reads_like_a_small_one():
    row = '<p><font color="#fff">filler</font><a href="#" style="color:red"><b>wo</b>rd</a></p>'
    assert read("<body bgcolor=white>" + row * 2_000).body.split() == ["word"] * 2_000


@pytest.mark.parametrize(
    ("text", "target", "misleads"),
    [
        ("https://bank.example.com/login", "https://example.net/x", True),
        ("www.example.com", "https://example.com@example.net/", True),
        ("www.example.com", "https://click.example.com/x", False),
        ("Sign in.", "https://example.net/x", False),
    ],
)
def test_links(text, target, misleads):
    document = read(f'<a href="{target}">{text}</a><img src="cid:1"><img src="//example.org/a">')
    assert document.links == f"{target} //example.org/a"
    assert ("misleading-link" in document.structure) == misleads
