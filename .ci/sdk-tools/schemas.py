"""Writes the request types of the providers' SDKs into a folder, as JSON Schemas that allow only what a type names."""

import json
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import PydanticOmit, core_schema

TYPES = {
    "anthropic": "anthropic.types.message_create_params:MessageCreateParamsStreaming",
    "groq": "groq.types.chat.completion_create_params:CompletionCreateParams",
    "ollama": "ollama._types:ChatRequest",
    "openai-chat": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "openai-responses": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming",
    "openrouter": "openrouter.components.chatrequest:ChatRequest",
}


class Closed(GenerateJsonSchema):
    """Takes out the leniency that an SDK has for the sake of fields and values that are newer than itself."""

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        return {"additionalProperties": False} | super().typed_dict_schema(schema)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": False}

    def lax_or_strict_schema(self, schema: core_schema.LaxOrStrictSchema) -> JsonSchemaValue:
        if "Unrecognized" in repr(schema["lax_schema"]):  # OpenRouter's last member of every enum
            raise PydanticOmit
        return super().lax_or_strict_schema(schema)


def schemas() -> dict[str, JsonSchemaValue]:
    found = {name: TypeAdapter(resolve_name(path)).json_schema(schema_generator=Closed) for name, path in TYPES.items()}

    # Ollama's client also takes any mapping for a message, and sends an image as its bare value.
    ollama: dict[str, Any] = found["ollama"]
    ollama["properties"]["messages"] = {"type": "array", "items": {"$ref": "#/$defs/Message"}}
    ollama["$defs"]["Image"] = {"type": "string"}

    # Z.AI's has no type: it has the arguments of a method, and leaves messages and tools open. They are OpenAI's.
    arguments = get_type_hints(resolve_name("zai.api_resource.chat.completions:Completions.create"))
    openai = found["openai-chat"]
    of_the_client = {"extra_headers", "extra_body", "timeout", "return"}
    fields = {name: openai["properties"].get(name, True) for name in arguments.keys() - of_the_client}
    found["zai"] = openai | {"properties": fields}
    return found


if __name__ == "__main__":
    for sdk, schema in schemas().items():
        Path(sys.argv[1], sdk + ".json").write_text(json.dumps(schema, indent=1))
