import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.documents.decoding import decode
from structsense.errors import SourceError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "µm", "José,São Paulo\r\n", "The naïve mice – 5 µm “thick” at 37 °C."])
def test_the_usual_encodings(text, encoding):
    assert decode(text.encode(encoding)) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text("abc ,;\n\tαµ°±–海é€≥").map("name: {}".format), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_unicode_always_comes_back(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_another_code_page_is_refused_unless_declared():
    text = "Гиппокамп является частью лимбической системы головного мозга."
    with pytest.raises(SourceError, match="Save it as UTF-8"):
        decode(text.encode("cp1251"))
    assert decode(text.encode("cp1251"), "windows-1251") == text
