"""`update` for one spec, or for several on the same data."""

from collections.abc import Sequence

from bayescli.api.models import Answer, Model
from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.api.update import update
from bayescli.results.several import Several
from bayescli.results.view import Audience


def update_each(session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    if len(models) == 1:
        return update(session, models[0], options, audience)
    options.refuse("takes one spec at a time", "cases")
    session.share_files()
    answers = {model.name: update(session, model, options, audience) for model in models}

    def again(other: Audience) -> Several:
        return Several(options.view(other), {name: each.again(other) for name, each in answers.items()})

    record = Several(options.view(audience), {name: each.record for name, each in answers.items()})
    return Answer(record, again, [model for each in answers.values() for model in each.models])
