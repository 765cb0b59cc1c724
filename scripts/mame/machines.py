"""What MAME needs for each machine: substitute ROMs, a way to load a program, keys and colours.

Programs are built by the real assemblers, so nothing here depends on beamcheck but the C64's font.
"""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


class Unsupported(Exception):
    """Something that cannot be done in MAME. Its text says what."""


@dataclass
class Program:
    origin: int
    code: bytes
    symbols: dict


def pasmo(source, defines, folder):
    equates = [word for name, value in defines.items() for word in ("--equ", f"{name}={value}")]
    binary, symbols = folder / "out.bin", folder / "out.sym"
    command = ["pasmo", "--amsdos", *equates, source.name, binary, symbols]
    subprocess.run(command, cwd=source.parent, check=True)
    file, found = binary.read_bytes(), re.findall(r"(\S+)\s+EQU (\w+)H", symbols.read_text())
    return Program(int.from_bytes(file[21:23], "little"), file[128:], hex_values(found))


def acme(source, defines, folder):
    equates = [f"-D{name}={value}" for name, value in defines.items()]
    binary, symbols = folder / "out.bin", folder / "out.sym"
    command = ["acme", "-f", "cbm", "-o", binary, "-l", symbols, *equates, source.name]
    subprocess.run(command, cwd=source.parent, check=True)
    file, found = binary.read_bytes(), re.findall(r"(\S+)\s+= \$(\w+)", symbols.read_text())
    return Program(int.from_bytes(file[:2], "little"), file[2:], hex_values(found))


def hex_values(pairs):
    return {name: int(value, 16) for name, value in pairs}


def poke(address, data):
    return {"verb": "poke", "address": address, "bytes": list(data)}


def frames(count):
    return {"verb": "frames", "count": count}


def switch(address, low=0, high=0, mask=0xFFFF):
    """A key that pulls bits low or high in reads whose address matches under the mask."""
    return {"address": address, "mask": mask, "low": low, "high": high}


def port(space, first, last):
    return {"space": space, "first": first, "last": last}


class Machine:
    arguments = []
    cpu = ":maincpu"
    palette = ":palette"
    rows = None  # the first and last line to show, if not those that MAME would
    fetch_offset = 0  # which byte of an instruction is read only when it really runs
    boot_frames = 30
    keys = {}
    ports = []

    def roms(self, program, folder):
        """The contents of each ROM file, by name."""
        rom = self.assemble(HERE / self.firmware, {"ENTRY": self.entry(program)}, folder)
        self.go = rom.symbols.get("GO")
        return {self.rom: rom.code.ljust(self.rom_size, b"\0")}

    def entry(self, program):
        return program.origin

    def media(self, program, folder):
        return []

    def start(self, program, folder):
        """The steps that load a program and let the substitute ROM jump to it."""
        return [frames(self.boot_frames), poke(program.origin, program.code), poke(self.go, [1])]

    def hold(self, names):
        if unknown := [name for name in names if name.title() not in self.keys]:
            raise Unsupported(f"the key {unknown[0]} is not wired up for MAME")
        return {"verb": "hold", "keys": [self.keys[name.title()] for name in names]}

    def colours(self, snapshot):
        """The colour numbers of a snapshot, which has four bytes a pixel with blue first."""
        return snapshot[::4]


class Einstein(Machine):
    driver, firmware, assemble = "einstein", "einstein.asm", staticmethod(pasmo)
    rom, rom_size = "mos12.i023", 0x2000
    arguments = ["-pipe", "", "-centronics", ""]
    cpu, palette = ":i001", ":vdp"
    # Where the display lies in our whole picture, and in MAME's; and the width of MAME's.
    our_display, its_display, width = (13, 51), (12, 12), 280

    def hold(self, names):
        if not all(len(name) == 1 for name in names):
            raise Unsupported("the substitute MOS has only keys that type a character")
        return poke(0xFB46, names[0].upper().encode() if len(names) == 1 else [0])


class Spectrum(Machine):
    driver, firmware, assemble = "spectrum", "spectrum48.asm", staticmethod(pasmo)
    rom, rom_size = "spectrum.rom", 0x4000
    our_display, its_display, width = (48, 48), (48, 48), 352
    boot_frames = 32  # so that FLASH starts in the same phase
    ports = [port("io", 0, 0xFFFF)]
    half_rows = (
        "Shift Z X C V,A S D F G,Q W E R T,1 2 3 4 5,0 9 8 7 6,P O I U Y,Enter L K J H,Space Symbol M N B"
    )
    keys = {
        name: switch(0, low=1 << bit, mask=0x100 << row | 1)
        for row, names in enumerate(half_rows.split(","))
        for bit, name in enumerate(names.split())
    }

    def colours(self, snapshot):
        return snapshot[::4].replace(b"\x08", b"\x00")  # bright black is black


class Spectrum128(Spectrum):
    driver = "spec128"

    def roms(self, program: Program, folder: Path) -> dict[str, bytes]:
        """Both ROMs are the 48K's substitute, so it does not matter which is paged in."""
        [rom] = super().roms(program, folder).values()
        return {"zx128_0.rom": rom, "zx128_1.rom": rom}


class C64(Machine):
    driver, firmware, assemble = "c64p", "c64.asm", staticmethod(acme)
    rom, rom_size = "901227-03.u4", 0x2000
    arguments = ["-iec8", ""]
    cpu, palette, fetch_offset = ":u7", None, 1
    our_display, its_display, width = (32, 35), (32, 35), 403
    ports = [port("program", 0xDC00, 0xDC01)]
    keys = {
        name + suffix: switch(address, low=1 << bit)
        for suffix, address in [("", 0xDC00), ("1", 0xDC01)]
        for bit, name in enumerate(["Up", "Down", "Left", "Right", "Fire"])
    }

    def entry(self, program):
        line = re.match(rb"....\x9E *(\d+)", program.code, re.DOTALL)
        return int(line[1]) if line else program.origin

    def roms(self, program, folder):
        others = {"901226-01.u3": bytes(0x2000), "901225-01.u5": font(folder), "906114-01.u17": pla()}
        return super().roms(program, folder) | others

    def start(self, program, folder):
        """MAME's VIC-II draws in RGB, so it first shows each colour as the background."""
        self.swatches = [folder / f"colour{colour}.raw" for colour in range(16)]
        steps = [frames(5)]
        for colour, file in enumerate(self.swatches):
            steps += [poke(0xD021, [colour]), {"verb": "capture", "file": file}]
        return steps + [poke(0xD021, [6])] + super().start(program, folder)

    def colours(self, snapshot):
        middle = 140 * self.width + 200
        swatches = [memoryview(file.read_bytes()).cast("I")[middle] for file in self.swatches]
        numbers = {rgb: number for number, rgb in enumerate(swatches)}
        return bytes(numbers.get(rgb, 255) for rgb in memoryview(snapshot).cast("I"))


class C64Ntsc(C64):
    driver = "c64"
    our_display, its_display, width = (32, 23), (32, 10), 418


def font(folder):
    """The stand-in character ROM, which no picture with text could match without."""
    program = folder / "font.prg"
    program.write_bytes(b"\x00\xC0\x60")
    default = ["cargo", "run", "--quiet", "--manifest-path", ROOT / "Cargo.toml", "--"]
    beamcheck = [os.environ["BEAMCHECK"]] if "BEAMCHECK" in os.environ else default
    options = ["--poke", "$0001=$33", "--cycles", "1", "--dump", "$D000:4096", "--json"]
    run = subprocess.run([*beamcheck, "run", program, *options], stdout=subprocess.PIPE, check=True)
    [dump] = json.loads(run.stdout)["memory"].values()
    return bytes(dump)


def pla():
    """The fuses of an 82S100 that decodes a C64 without a cartridge, in MAME's binary JEDEC form."""
    inputs = "cas loram hiram charen va14 a15 a14 a13 a12 ba aec read exrom game va13 va12".split()
    outputs = "ram basic kernal characters colour_write io roml romh".split()
    io_page = "!aec a15 a14 !a13 a12"
    terms = [
        ("basic", "!aec read loram hiram a15 !a14 a13"),
        ("kernal", "!aec read hiram a15 a14 a13"),
        ("characters", "aec va14 !va13 va12"),
        *[("characters", f"{io_page} read !charen {line}") for line in ["loram", "hiram"]],
        *[("io", f"{io_page} charen {line}") for line in ["loram", "hiram"]],
        ("colour_write", f"{io_page} !read"),
    ]
    fuses = []
    for output, term in terms + [(None, "")] * (48 - len(terms)):
        fuses += [sign + name not in term.split() for name in inputs for sign in ["!", ""]]
        # Every output is active low, so RAM's rises whenever another chip is chosen.
        driven = {output, "ram"} if output not in [None, "colour_write"] else {output}
        fuses += [name not in driven for name in outputs]
    fuses += [name != "ram" for name in outputs]
    bits = sum(fuse << index for index, fuse in enumerate(fuses))
    return len(fuses).to_bytes(4, "big") + bits.to_bytes(len(fuses) // 8, "little")


class Atari7800(Machine):
    driver, firmware, assemble = "a7800", "atari7800.asm", staticmethod(acme)
    rom, rom_size = "7800.u7", 0x1000
    fetch_offset, rows = 1, [16, 257]
    our_display, its_display, width = (0, 0), (0, 0), 320
    ports = [port("program", 0x280, 0x282), port("program", 0x08, 0x0D)]
    keys = {
        **{name: switch(0x280, low=0x80 >> bit) for bit, name in enumerate("Right Left Down Up".split())},
        "Fire": switch(0x0C, low=0x80),
        "Reset": switch(0x282, low=0x01),
        "Select": switch(0x282, low=0x02),
    }

    def entry(self, program):
        return int.from_bytes(program.code[-4:-2], "little")

    def media(self, program, folder):
        if program.code[1:10] != b"ATARI7800":
            raise Unsupported("MAME needs the source to hold its own .a78 header")
        (folder / "cartridge.a78").write_bytes(program.code)
        return ["-cart", folder / "cartridge.a78"]

    def start(self, program, folder):
        return []


MACHINES = {
    "einstein": Einstein,
    "spectrum48": Spectrum,
    "spectrum128": Spectrum128,
    "c64": C64,
    "atari7800": Atari7800,
}


def find_machine(scenario):
    """The class for a scenario's machine and video standard."""
    return C64Ntsc if scenario.get("video") == "ntsc" else MACHINES[scenario["machine"]]
