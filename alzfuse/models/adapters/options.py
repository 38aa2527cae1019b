"""The arguments that params give to another library's class."""

from typing import Annotated

from pydantic import BeforeValidator, JsonValue
from pydantic_core import to_jsonable_python

# As JSON has them, so that they are the same in params.yaml and in an exported model.
Options = Annotated[dict[str, JsonValue], BeforeValidator(to_jsonable_python)]
