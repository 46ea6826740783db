from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tasks.artifacts import as_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text("ab1я _*`[]()<>#|~&!$\\-+=.;:\n", min_size=1).filter(str.strip))
@example("<script>alert(1)</script> ![x](http://a.example/x.png) &amp;")
@example("1.")
def test_any_text_is_shown_as_it_is(text):
    tokens = MARKDOWN.parse(as_text(text))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(part.type, part.content) for part in tokens[1].children] == [("text", " ".join(text.split()))]
