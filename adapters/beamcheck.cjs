// Connects a Z80 or 6502 core in JavaScript to `beamcheck vectors --core`. See docs/vectors.md.
//
//     const { serve } = require("./beamcheck.cjs");
//     serve({
//       mos6502(registers, board) {
//         ...load your CPU from registers.a, registers.pc and so on...
//         while (!board.isFinished()) step(); // calls board.read and board.write
//         return { pc, a, x, y, s, p };
//       },
//     });
//
// Standard output carries the responses, so `serve` sends console.log to standard error.
// SPDX-License-Identifier: MIT OR Apache-2.0
"use strict";

const MAX_EXTRA_CYCLES = 10000;
const Z80_DEFAULTS = { wz: 0, q: 0, p: 0, ei: 0, halted: 0 };

/** Memory, ports, the clock and the input lines. A 6502 calls it once a cycle, and a Z80 once a machine cycle. */
class Board {
  /** The cycles or T-states that have passed. */
  now = 0;
  /** Set this if the core is not cycle-exact. Only results are then compared. */
  isResultsOnly = false;
  #request;
  #isZ80;
  #memory;
  #trace = [];
  #ports = [];

  constructor(request) {
    this.#request = request;
    this.#isZ80 = request.cpu === "z80";
    this.#memory = new Map(request.initial.ram);
  }

  /** Whether to stop at this instruction boundary. */
  isFinished() {
    return this.now >= this.#request.length;
  }

  /** Whether "irq", "nmi" or "rdy" on a 6502, or "int" or "nmi" on a Z80, is low in `cycle`. */
  isLow(line, cycle = this.now) {
    const span = this.#request.pins?.[line];
    return span !== undefined && span[0] <= cycle && cycle < span[1];
  }

  /** The byte at `address`, without a bus cycle. */
  peek(address) {
    return this.#memory.get(address) ?? this.#request.fill?.[address % 4] ?? 0;
  }

  /** One 6502 cycle, or 3 T-states. A 6502 repeats its read while RDY is low. */
  read(address) {
    return this.#record("read", address, this.peek(address), 3);
  }

  /** One 6502 cycle, or 3 T-states. */
  write(address, value) {
    this.#memory.set(address, this.#record("write", address, value, 3));
  }

  /** A Z80 opcode fetch: 4 T-states, with `refresh` on the address lines for the last two. */
  fetch(address, refresh) {
    return this.#record("refresh", refresh, this.#record("fetch", address, this.peek(address), 2), 2);
  }

  /** A Z80 port read: 4 T-states. */
  input(port) {
    const value = this.#request.port ?? port >> 8;
    this.#ports.push([port, value, "r"]);
    return this.#record("in", port, value, 4);
  }

  /** A Z80 port write: 4 T-states. */
  output(port, value) {
    this.#ports.push([port, this.#record("out", port, value, 4), "w"]);
  }

  /** A Z80's internal work, with `address` left on the address lines. */
  idle(address, tStates) {
    for (let count = 0; count < tStates; count++) this.#record("idle", address, null, 1);
  }

  /** A Z80 interrupt acknowledge: 6 T-states. Returns the byte on the data lines. */
  acknowledge(address, refresh) {
    return this.#record("refresh", refresh, this.#record("ack", address, this.#request.ack, 4), 2);
  }

  #record(kind, address, data, tStates) {
    if (this.now > this.#request.length + MAX_EXTRA_CYCLES) {
      throw new Error(`the core is still running ${MAX_EXTRA_CYCLES} cycles after the end of its case`);
    }
    this.#trace.push(this.#isZ80 ? [this.now, kind, address, data] : [address, data, kind]);
    this.now += this.#isZ80 ? tStates : 1;
    return data;
  }

  createResponse(registers) {
    const final = { ram: [...this.#memory] };
    for (const name in registers) final[name] = Number(registers[name]);
    if (this.isResultsOnly) return { final, ports: this.#ports };
    return this.#isZ80 ? { final, accesses: this.#trace } : { final, cycles: this.#trace };
  }
}

function respond(cores, request) {
  const { ram, ...registers } = request.initial;
  const board = new Board(request);
  const run = request.cpu === "z80" ? cores.z80 : cores.mos6502;
  const final = run ? run(request.cpu === "z80" ? { ...Z80_DEFAULTS, ...registers } : registers, board) : null;
  return final === null ? { skip: true } : board.createResponse(final);
}

/**
 * Responds to every case on standard input. `cores.z80` and `cores.mos6502` take the initial
 * registers and a Board, and return the final registers, or null to skip the case. A Z80 may leave
 * out wz, q, p, ei and halted. An exception fails that case alone.
 */
function serve(cores) {
  console.log = console.info = console.debug = console.error;
  let partialLine = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    const lines = (partialLine + chunk).split("\n");
    partialLine = lines.pop();
    const responses = lines.map((line) => {
      try {
        return JSON.stringify(respond(cores, JSON.parse(line))) + "\n";
      } catch (error) {
        return JSON.stringify({ error: String(error) }) + "\n";
      }
    });
    process.stdout.write(responses.join(""));
  });
}

module.exports = { serve };
