"""Turns the tests of a scenario into steps for replay.lua."""

import re

from machines import Unsupported, frames, poke

# The fields that change what the machine does, and that replay.lua has no verb for.
UNSUPPORTED = ["cycles", "wait", "call", "type", "exit", "set"]


def tests(scenario):
    """Each test or case that has a frame, as its name and its steps up to the last frame."""
    for test in scenario.get("test", []):
        for case in test.get("cases", [{}]):
            steps = expand(scenario, scenario.get("setup", []) + test["steps"], case)
            while steps and "frame" not in steps[-1]:
                steps.pop()
            if steps:
                yield fill(test["name"], case), steps


def expand(scenario, steps, case):
    written_out = []
    for step in fill(steps, case):
        if "use" in step:
            written_out += expand(scenario, scenario["steps"][step["use"]], case) * step.get("times", 1)
        else:
            written_out.append(step)
    return written_out


def fill(value, case):
    """Puts a case's columns in the place of each {name}."""
    match value:
        case dict():
            return {fill(key, case): fill(item, case) for key, item in value.items()}
        case list():
            return [fill(item, case) for item in value]
        case str() if value.startswith("{") and value[1:-1] in case:
            return case[value[1:-1]]
        case str():
            return re.sub(r"\{(\w+)\}", lambda name: str(case.get(name[1], name[0])), value)
    return value


def listed(value):
    return value if isinstance(value, list) else [value]


def number(value, symbols):
    """A sum of numbers and symbols."""
    if isinstance(value, int):
        return value
    total = 0
    for term in str(value).replace(" ", "").split("+"):
        if term in symbols:
            total += symbols[term]
        elif re.fullmatch(r"\$[0-9A-Fa-f]+|%[01]+|0x[0-9A-Fa-f]+|\d+", term):
            total += int(term.replace("$", "0x").replace("%", "0b"), 0)
        else:
            raise Unsupported(f"`{value}` is not a sum of numbers and symbols")
    return total


def translate(step, machine, symbols, capture):
    """The verbs for one step. Its frame, if it has one, goes to the file `capture`."""
    if fields := [field for field in UNSUPPORTED if field in step]:
        raise Unsupported(f"MAME is not driven through `{fields[0]}` steps")
    # In a value, a bare symbol would be the byte that is there.
    values = {"#" + name: value for name, value in symbols.items()}
    for place, contents in step.get("poke", {}).items():
        word = re.fullmatch(r"word\((.*)\)", place)
        size = 2 if word else 1
        if isinstance(contents, dict) and "fill" in contents:
            contents = [contents["fill"]] * contents["length"]
        items = [number(item, values) % 256**size for item in listed(contents)]
        data = b"".join(item.to_bytes(size, "little") for item in items)
        yield poke(number(word[1] if word else place, symbols), data)
    yield machine.hold([str(key) for key in listed(step.get("hold", []))])
    if "until" in step:
        address = number(step["until"], symbols)
        yield {"verb": "arrive", "address": address, "times": step.get("times", 1)}
    if "frames" in step:
        yield frames(step["frames"])
    if "frame" in step:
        yield {"verb": "capture", "file": capture}
