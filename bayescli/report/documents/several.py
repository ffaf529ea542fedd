"""`bayes update` for several specs."""

from bayescli.report import document_of
from bayescli.report.documents.shapes import TEXT, Document, Shape, document, key, list_of, record
from bayescli.results.several import Several
from bayescli.results.view import View


def _documents(several: Several, _: View) -> list[Document]:
    every = {name: document_of(each, ()) for name, each in several.records.items()}
    return [{"model": name} | own for name, own in every.items()]


_MODELS = Shape(
    list_of(record(key("model", TEXT, "The spec's name. Its own keys stand beside it."))).schema, _documents
)
DOCUMENT = document(key("models", _MODELS, "A document for each spec.", lambda several: several))
