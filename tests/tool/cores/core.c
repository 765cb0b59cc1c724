/* A 6502 with the loads, stores and logic of the accumulator, NOP and IRQ, and a Z80 with a few
 * instructions. Other opcodes are skipped. The argument selects a seeded fault. */
#include "beamcheck.h"

static const char *fault = "";
static beamcheck_board *cpu;
static int is_irq_pending;

static int has_fault(const char *name) { return !strcmp(fault, name); }

/* The IRQ line is sampled in every cycle; the sample of an instruction's last cycle decides. */
static void sample_irq(void) {
    is_irq_pending = !(cpu->p & 4) && cpu->now > 0 && beamcheck_is_low(cpu->irq, cpu->now - 1);
}

static uint8_t read_byte(int address) {
    sample_irq();
    return beamcheck_read(cpu, (uint16_t)address);
}

static void write_byte(int address, int value) {
    sample_irq();
    beamcheck_write(cpu, (uint16_t)address, (uint8_t)value);
}

static int advance_pc(void) {
    int address = cpu->pc;
    cpu->pc = (cpu->pc + 1) & 0xFFFF;
    return address;
}

static int read_word(int low_address, int high_address) {
    int low = read_byte(low_address);
    return low | read_byte(high_address) << 8;
}

static int read_absolute(void) {
    int low_address = advance_pc();
    return read_word(low_address, advance_pc());
}

static int add_zero_page_index(void) {
    int base = read_byte(advance_pc());
    read_byte(base);
    return (base + cpu->x) & 0xFF;
}

static int add_index(int base, int index, int is_store) {
    int address = (base + index) & 0xFFFF, crosses_page = address >> 8 != base >> 8;
    if (is_store || (crosses_page && !has_fault("timing"))) read_byte((base & 0xFF00) | (address & 0xFF));
    return address;
}

static int compute_address(int mode, int is_store) {
    int pointer;
    switch (mode) {
    case 0: pointer = add_zero_page_index(); return read_word(pointer, (pointer + 1) & 0xFF);
    case 1: return read_byte(advance_pc());
    case 2: return advance_pc();
    case 3: return read_absolute();
    case 4:
        pointer = read_byte(advance_pc());
        return add_index(read_word(pointer, (pointer + 1) & 0xFF), cpu->y, is_store);
    case 5: return add_zero_page_index();
    default: return add_index(read_absolute(), mode == 6 ? cpu->y : cpu->x, is_store);
    }
}

static void push_byte(int value) {
    write_byte(0x100 | cpu->s, value);
    cpu->s = (cpu->s - 1) & 0xFF;
}

static void enter_handler(void) {
    read_byte(cpu->pc);
    read_byte(cpu->pc);
    push_byte(cpu->pc >> 8);
    push_byte(cpu->pc);
    push_byte((cpu->p | 0x20) & ~0x10);
    cpu->p |= 4;
    cpu->pc = read_word(0xFFFE, 0xFFFF);
}

static void step_6502(void) {
    int opcode = read_byte(advance_pc()), operation = opcode >> 5;
    if (opcode == 0xEA) {
        read_byte(cpu->pc);
    } else if ((opcode & 3) != 1 || operation == 3 || operation > 5 || opcode == 0x89) {
        cpu->is_skipped = 1;
    } else if (operation == 4) {
        write_byte(compute_address(opcode >> 2 & 7, 1), cpu->a);
    } else {
        int value = read_byte(compute_address(opcode >> 2 & 7, 0));
        int results[] = {cpu->a | value, cpu->a & value, cpu->a ^ value, 0, 0, value};
        cpu->a = results[operation];
        cpu->p = (cpu->p & ~0x82) | (cpu->a & 0x80) | (cpu->a ? 0 : 2);
    }
}

static void run_6502(beamcheck_board *board) {
    cpu = board;
    is_irq_pending = 0;
    board->is_skipped = board->nmi.end || board->rdy.end;
    if (board->memory[board->pc] == 0xA9 && board->a == 0x7F) {
        if (has_fault("crash")) exit(3);
        if (has_fault("garbage")) puts("debugging LDA");
        while (has_fault("hang")) continue;
    }
    board->is_results_only = has_fault("results-only");
    while (!beamcheck_is_finished(board)) {
        if (is_irq_pending) enter_handler();
        else step_6502();
    }
}

static void run_z80(beamcheck_board *board) {
    cpu = board;
    board->is_skipped = board->irq.end || board->nmi.end;
    while (!beamcheck_is_finished(board)) {
        uint16_t refresh = (uint16_t)(board->i << 8 | board->r), port;
        int opcode = beamcheck_fetch(board, (uint16_t)advance_pc(), refresh);
        board->r = (board->r & 0x80) | ((board->r + 1) & 0x7F);
        if (opcode == 0xDB) { /* IN A,(n) */
            port = (uint16_t)(board->a << 8 | beamcheck_read(board, (uint16_t)advance_pc()));
            board->a = beamcheck_input(board, port);
            board->wz = (port + 1) & 0xFFFF;
        } else if (opcode == 0x77) { /* LD (HL),A */
            beamcheck_write(board, (uint16_t)(board->h << 8 | board->l), (uint8_t)board->a);
        } else if (opcode == 0x33) { /* INC SP */
            beamcheck_idle(board, refresh, 2);
            board->sp = (board->sp + 1) & 0xFFFF;
        } else {
            board->is_skipped = 1;
        }
    }
    board->q = board->p = board->ei = 0;
}

int main(int argument_count, char **arguments) {
    if (argument_count > 1) fault = arguments[1];
    return beamcheck_serve(run_z80, run_6502);
}
