"""Runs one program in MAME, headless and unthrottled, under a list of steps for replay.lua."""

import json
import os
import shutil
import subprocess

from machines import HERE

MAME = os.environ.get("MAME") or shutil.which("mame") or "/usr/games/mame"


def version():
    return "MAME " + subprocess.check_output([MAME, "-version"], text=True).split()[0]


def lua(value):
    """A Python value as Lua source."""
    match value:
        case dict():
            return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
        case list():
            return "{" + ", ".join(map(lua, value)) + "}\n"
        case int():
            return str(value)
        case None:
            return "nil"
    return json.dumps(str(value), ensure_ascii=False)


def replay(machine, program, steps, folder, seconds):
    """Starts the program and follows the steps, for at most so many emulated seconds.

    Returns what MAME printed. Everything that it writes stays in the folder.
    """
    (folder / machine.driver).mkdir(exist_ok=True)
    for name, contents in machine.roms(program, folder).items():
        (folder / machine.driver / name).write_bytes(contents)
    holds_keys = any(step["verb"] == "hold" and step["keys"] for step in steps)
    plan = {name: getattr(machine, name) for name in ["cpu", "palette", "rows", "fetch_offset"]}
    plan["steps"] = machine.start(program, folder) + steps
    plan["addresses"] = sorted({step["address"] for step in steps if step["verb"] == "arrive"})
    plan["ports"] = machine.ports if holds_keys else []
    (folder / "plan.lua").write_text("return " + lua(plan))
    options = "-noreadconfig -video none -sound none -nothrottle -skip_gameinfo -rompath ."
    command = [MAME, machine.driver, *machine.arguments, *machine.media(program, folder)]
    command += [*options.split(), "-seconds_to_run", str(seconds)]
    command += ["-autoboot_delay", "0", "-autoboot_script", HERE / "replay.lua"]
    environment = os.environ | {"PLAN": str(folder / "plan.lua"), "SDL_VIDEODRIVER": "dummy"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=folder, env=environment, **output).stdout
