"""Requests of the kinds that applications send: a prompt, and a schema that it does not show.

The schemas are as plain as most real ones. None says `additionalProperties`, and few bound a
string or an array, so a reply ends only if the model is left a natural way to end it.
"""

from typing import Any

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}
BOOLEAN: Schema = {"type": "boolean"}
SHARE: Schema = {"type": "number", "minimum": 0, "maximum": 1}


def record(optional: Schema | None = None, **required: Schema) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


def list_of(items: Schema, **bounds: int) -> Schema:
    return {"type": "array", "items": items, **bounds}


def formatted(name: str) -> Schema:
    return {"type": "string", "format": name}


TASKS: list[tuple[str, Schema]] = [
    ("Extract the person: Maria Lopez is 34 years old.", record(name=STRING, age=INTEGER)),
    (
        "Classify this review: The battery died after two days.",
        record(sentiment=one_of("positive", "negative", "neutral"), confidence=SHARE),
    ),
    ("What is the capital of Japan?", record(country=STRING, capital=STRING)),
    (
        "Extract the event: Alice and Bob go to a science fair on 2025-03-14.",
        record(name=STRING, date=formatted("date"), participants=list_of(STRING)),
    ),
    (
        "Get the weather in Paris, in Celsius.",
        record({"unit": one_of("celsius", "fahrenheit")}, location=STRING),
    ),
    (
        "Extract the address: 12 Baker Street, London, NW1 6XE.",
        record({"postal_code": STRING}, street=STRING, city=STRING),
    ),
    ("Is 17 a prime number?", record(answer=BOOLEAN)),
    (
        "Extract the product: The Aero kettle costs 39.99 dollars and is in stock.",
        record(product=STRING, price=NUMBER, in_stock=BOOLEAN),
    ),
    ("List three fruits.", record(fruits=list_of(STRING))),
    ("Translate into French: Good morning.", record(language=STRING, translation=STRING)),
    (
        "Triage this ticket: I cannot log in since this morning.",
        record(
            category=one_of("billing", "account", "bug", "other"),
            priority={"type": "integer", "minimum": 1, "maximum": 5},
        ),
    ),
    (
        "Extract the contact: Write to Sam Reed at sam@example.com.",
        record({"phone": STRING}, name=STRING, email=formatted("email")),
    ),
    ("Name a famous novel.", record(title=STRING, author=STRING, year=INTEGER)),
    ("Where is the Eiffel Tower?", record(latitude=NUMBER, longitude=NUMBER)),
    (
        "Extract the order: two coffees and one muffin.",
        record(items=list_of(record(name=STRING, quantity=INTEGER))),
    ),
    (
        "Is this message spam? You have won a free cruise, click here!",
        record({"score": SHARE}, is_spam=BOOLEAN),
    ),
    (
        "Extract the flight: from Berlin to Rome on 2025-06-01, two passengers.",
        record(origin=STRING, destination=STRING, date=formatted("date"), passengers=INTEGER),
    ),
    ("What is 12 times 12?", record(expression=STRING, result=NUMBER)),
    (
        "Give keywords for: Solar panels turn sunlight into electricity.",
        record(keywords=list_of(STRING, minItems=1, maxItems=5)),
    ),
    (
        "Extract the employee: Priya works as an engineer at Acme in Pune.",
        {
            **record(name=STRING, role=STRING, company={"$ref": "#/$defs/Company"}),
            "$defs": {"Company": record(name=STRING, city=STRING)},
        },
    ),
    (
        "Make a reminder: call the dentist.",
        record(
            {"due": {"anyOf": [formatted("date"), {"type": "null"}]}}, title=STRING, done=BOOLEAN
        ),
    ),
    (
        "Pick a colour for a calm bedroom.",
        record(name=STRING, hex={"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"}),
    ),
    (
        "Route this request: Please turn off the kitchen lights.",
        record(action=one_of("turn_on", "turn_off", "dim"), room=STRING),
    ),
    (
        "Rate the film Casablanca.",
        record(title=STRING, stars={"type": "integer", "minimum": 1, "maximum": 5}),
    ),
]
