// A Z80 with 8-bit loads, JR, DJNZ, IN and OUT. Other opcodes are skipped. The argument selects a
// seeded fault.
const { serve } = require("../../../adapters/beamcheck.cjs");

const fault = process.argv[2];
const OPERANDS = ["b", "c", "d", "e", "h", "l", "(hl)", "a"];

function runZ80({ q, p, ei, ...cpu }, board) {
  const advancePc = () => (cpu.pc = (cpu.pc + 1) & 0xffff) - 1 & 0xffff;
  const readImmediate = () => board.read(advancePc());
  const getHl = () => (cpu.h << 8) | cpu.l;
  const load = (name) => (name === "(hl)" ? board.read(getHl()) : cpu[name]);
  const store = (name, value) => (name === "(hl)" ? board.write(getHl(), value) : (cpu[name] = value));
  const jumpIf = (isTaken) => {
    const address = cpu.pc;
    const offset = (readImmediate() << 24) >> 24;
    if (!isTaken) return;
    board.idle(address, fault === "timing" && offset < 0 ? 4 : 5);
    cpu.wz = cpu.pc = (cpu.pc + offset) & 0xffff;
  };
  board.isResultsOnly = fault === "results-only";
  while (!board.isFinished()) {
    const refresh = (cpu.i << 8) | cpu.r;
    const opcode = board.fetch(advancePc(), refresh);
    const target = OPERANDS[(opcode >> 3) & 7];
    cpu.r = (cpu.r & 0x80) | ((cpu.r + 1) & 0x7f);
    if (opcode >> 6 === 1 && opcode !== 0x76) {
      store(target, load(OPERANDS[opcode & 7]));
    } else if ((opcode & 0xc7) === 0x06) {
      store(target, readImmediate());
    } else if (opcode === 0x18) {
      if (fault === "exception") throw new RangeError("no JR yet");
      jumpIf(true);
    } else if (opcode === 0x10) {
      board.idle(refresh, 1);
      jumpIf((cpu.b = (cpu.b - 1) & 0xff) !== 0);
    } else if (opcode === 0xdb) {
      const port = (cpu.a << 8) | readImmediate();
      [cpu.a, cpu.wz] = [board.input(port), (port + 1) & 0xffff];
    } else if (opcode === 0xd3) {
      const port = (cpu.a << 8) | readImmediate();
      board.output(fault === "results-only" ? port & 0xff : port, cpu.a);
      cpu.wz = (cpu.a << 8) | ((port + 1) & 0xff);
    } else {
      return null;
    }
  }
  return cpu;
}

serve({ z80: runZ80 });
