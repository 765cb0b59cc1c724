/* Connects a Z80 or 6502 core in C99 or C++ to `beamcheck vectors --core`. See docs/vectors.md.
 *
 *     static void run_6502(beamcheck_board *board) {
 *         ...load your CPU from board->a, board->pc and so on...
 *         while (!beamcheck_is_finished(board)) step();  // calls beamcheck_read and beamcheck_write
 *         ...store the registers back...
 *     }
 *     int main(void) { return beamcheck_serve(NULL, run_6502); }
 *
 * Standard output carries the responses, so print diagnostics to standard error.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef BEAMCHECK_H
#define BEAMCHECK_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <io.h>
#define BEAMCHECK_READ_INPUT(buffer, size) _read(0, buffer, (unsigned)(size))
#else
#include <unistd.h>
#define BEAMCHECK_READ_INPUT(buffer, size) read(0, buffer, size)
#endif

/* Store this in wz, q, p, ei or halted if your Z80 lacks it. It is then not compared. */
#define BEAMCHECK_UNKNOWN (-1)

/* A line is low from cycle `start` until just before cycle `end`. */
typedef struct { uint32_t start, end; } beamcheck_span;

typedef struct { char *bytes; size_t length, capacity; } beamcheck_buffer;

#define BEAMCHECK_6502_REGISTERS(X) X(pc) X(a) X(p) X(s) X(x) X(y)
#define BEAMCHECK_Z80_REGISTERS(X) \
    X(f) X(b) X(c) X(d) X(e) X(h) X(l) X(sp) X(ix) X(iy) X(i) X(r) X(af_) X(bc_) X(de_) X(hl_) \
    X(iff1) X(iff2) X(im) X(wz) X(q) X(ei) X(halted)

typedef struct {
    /* The registers: initial on entry, final on return. Both CPUs use pc, a and p. On the Z80, p
     * and ei say that the last instruction was LD A,I or LD A,R, or EI. */
#define BEAMCHECK_DECLARE(name) int name;
    BEAMCHECK_6502_REGISTERS(BEAMCHECK_DECLARE)
    BEAMCHECK_Z80_REGISTERS(BEAMCHECK_DECLARE)
    /* The cycles or T-states that have passed, and the number after which to stop. */
    uint32_t now, length;
    /* irq is INT on the Z80. */
    beamcheck_span irq, nmi, rdy;
    /* Set this if the core is not cycle-exact. Only results are then compared. */
    int is_results_only;
    /* Set this to skip the case. */
    int is_skipped;
    /* The byte for an interrupt acknowledge. */
    int ack;
    /* For looking ahead. Write only through beamcheck_write. */
    uint8_t memory[0x10000];

    /* Private. */
    int is_z80, port, is_filled;
    beamcheck_buffer trace, ports, addresses;
} beamcheck_board;

typedef void beamcheck_core(beamcheck_board *board);

/* Private: output. */

static inline char *beamcheck_reserve(beamcheck_buffer *buffer, size_t size) {
    if (buffer->length + size > buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + size);
        buffer->bytes = (char *)realloc(buffer->bytes, buffer->capacity);
        if (!buffer->bytes) abort();
    }
    return buffer->bytes + buffer->length;
}

static inline void beamcheck_append(beamcheck_buffer *buffer, const void *bytes, size_t size) {
    if (size) memcpy(beamcheck_reserve(buffer, size), bytes, size);
    buffer->length += size;
}

static inline void beamcheck_print(beamcheck_buffer *buffer, const char *text) {
    beamcheck_append(buffer, text, strlen(text));
}

static inline void beamcheck_print_number(beamcheck_buffer *buffer, uint32_t value, char terminator) {
    char *text = beamcheck_reserve(buffer, 12);
    size_t count = 1;
    for (uint32_t rest = value; rest > 9; rest /= 10) count++;
    buffer->length += count + 1;
    for (text[count] = terminator; count--; value /= 10) text[count] = (char)('0' + value % 10);
}

/* Appends `items`, each of which ends with a comma, and closes their array. */
static inline void beamcheck_close_array(beamcheck_buffer *buffer, const beamcheck_buffer *items) {
    if (items->length) beamcheck_append(buffer, items->bytes, items->length - 1);
    beamcheck_print(buffer, "]");
}

static inline void beamcheck_store(beamcheck_board *board, uint16_t address, uint8_t value) {
    board->memory[address] = value;
    beamcheck_append(&board->addresses, &address, sizeof address);
}

/* `kind` is quoted. A negative `data` means that nothing drives the data lines. */
static inline void beamcheck_record(beamcheck_board *board, const char *kind, uint16_t address,
                                    int data, uint32_t t_states) {
    beamcheck_buffer *trace = &board->trace;
    if (board->now > board->length + 10000) {
        fputs("beamcheck.h: the core is still running 10,000 cycles after the end of its case\n", stderr);
        exit(EXIT_FAILURE);
    }
    beamcheck_print(trace, "[");
    if (board->is_z80) {
        beamcheck_print_number(trace, board->now, ',');
        beamcheck_print(trace, kind);
        beamcheck_print(trace, ",");
        beamcheck_print_number(trace, address, ',');
        if (data < 0) beamcheck_print(trace, "null]");
        else beamcheck_print_number(trace, (uint32_t)data, ']');
    } else {
        beamcheck_print_number(trace, address, ',');
        beamcheck_print_number(trace, (uint32_t)data, ',');
        beamcheck_print(trace, kind);
        beamcheck_print(trace, "]");
    }
    beamcheck_print(trace, ",");
    board->now += board->is_z80 ? t_states : 1;
}

static inline void beamcheck_record_port(beamcheck_board *board, uint16_t port, uint8_t value,
                                         int is_input) {
    beamcheck_record(board, is_input ? "\"in\"" : "\"out\"", port, value, 4);
    beamcheck_print(&board->ports, "[");
    beamcheck_print_number(&board->ports, port, ',');
    beamcheck_print_number(&board->ports, value, ',');
    beamcheck_print(&board->ports, is_input ? "\"r\"]," : "\"w\"],");
}

/* The bus. A 6502 calls it once a cycle, and a Z80 once a machine cycle. */

/* Whether to stop at this instruction boundary. */
static inline int beamcheck_is_finished(const beamcheck_board *board) {
    return board->now >= board->length || board->is_skipped;
}

/* Whether `line`, such as board->irq, is low in `cycle`. */
static inline int beamcheck_is_low(beamcheck_span line, uint32_t cycle) {
    return line.start <= cycle && cycle < line.end;
}

/* One 6502 cycle, or 3 T-states. A 6502 repeats its read while RDY is low. */
static inline uint8_t beamcheck_read(beamcheck_board *board, uint16_t address) {
    beamcheck_record(board, "\"read\"", address, board->memory[address], 3);
    return board->memory[address];
}

/* One 6502 cycle, or 3 T-states. */
static inline void beamcheck_write(beamcheck_board *board, uint16_t address, uint8_t value) {
    beamcheck_record(board, "\"write\"", address, value, 3);
    beamcheck_store(board, address, value);
}

/* A Z80 opcode fetch: 4 T-states, with `refresh` on the address lines for the last two. */
static inline uint8_t beamcheck_fetch(beamcheck_board *board, uint16_t address, uint16_t refresh) {
    beamcheck_record(board, "\"fetch\"", address, board->memory[address], 2);
    beamcheck_record(board, "\"refresh\"", refresh, board->memory[address], 2);
    return board->memory[address];
}

/* A Z80 port read: 4 T-states. */
static inline uint8_t beamcheck_input(beamcheck_board *board, uint16_t port) {
    uint8_t value = (uint8_t)(board->port < 0 ? port >> 8 : board->port);
    beamcheck_record_port(board, port, value, 1);
    return value;
}

/* A Z80 port write: 4 T-states. */
static inline void beamcheck_output(beamcheck_board *board, uint16_t port, uint8_t value) {
    beamcheck_record_port(board, port, value, 0);
}

/* A Z80's internal work, with `address` left on the address lines. */
static inline void beamcheck_idle(beamcheck_board *board, uint16_t address, int t_states) {
    while (t_states-- > 0) beamcheck_record(board, "\"idle\"", address, -1, 1);
}

/* A Z80 interrupt acknowledge: 6 T-states. Returns the byte on the data lines. */
static inline uint8_t beamcheck_acknowledge(beamcheck_board *board, uint16_t address, uint16_t refresh) {
    beamcheck_record(board, "\"ack\"", address, board->ack, 4);
    beamcheck_record(board, "\"refresh\"", refresh, board->ack, 2);
    return (uint8_t)board->ack;
}

/* Private: input. It relies on beamcheck's requests having no white space. */

/* Reads the next number at or after `*cursor`. */
static inline uint32_t beamcheck_parse_number(const char **cursor) {
    uint32_t value = 0;
    while (**cursor && (**cursor < '0' || **cursor > '9')) ++*cursor;
    while (**cursor >= '0' && **cursor <= '9') value = 10 * value + (uint32_t)(*(*cursor)++ - '0');
    return value;
}

/* Returns the end of the string that starts with the quote at `text`. */
static inline const char *beamcheck_skip_string(const char *text) {
    for (text++; *text && *text != '"'; text++) text += text[0] == '\\' && text[1];
    return *text ? text + 1 : text;
}

static inline void beamcheck_parse_request(beamcheck_board *board, const char *cursor) {
    memset(board, 0, offsetof(beamcheck_board, memory));
    board->port = -1;
    while (*cursor) {
        if (*cursor != '"') { cursor++; continue; }
        const char *key = cursor + 1;
        cursor = beamcheck_skip_string(cursor);
        if (*cursor != ':') continue;
        size_t key_length = (size_t)(cursor - key - 1);
#define BEAMCHECK_IS_KEY(name) (key_length == sizeof name - 1 && !memcmp(key, name, sizeof name - 1))
#define BEAMCHECK_PARSE(name) \
        if (BEAMCHECK_IS_KEY(#name)) { board->name = (int)beamcheck_parse_number(&cursor); continue; }
        BEAMCHECK_6502_REGISTERS(BEAMCHECK_PARSE)
        BEAMCHECK_Z80_REGISTERS(BEAMCHECK_PARSE)
        BEAMCHECK_PARSE(port)
        BEAMCHECK_PARSE(ack)
        beamcheck_span *line = BEAMCHECK_IS_KEY("irq") || BEAMCHECK_IS_KEY("int") ? &board->irq
            : BEAMCHECK_IS_KEY("nmi") ? &board->nmi : BEAMCHECK_IS_KEY("rdy") ? &board->rdy : NULL;
        if (line) {
            line->start = beamcheck_parse_number(&cursor);
            line->end = beamcheck_parse_number(&cursor);
        } else if (BEAMCHECK_IS_KEY("length")) {
            board->length = beamcheck_parse_number(&cursor);
        } else if (BEAMCHECK_IS_KEY("cpu")) {
            board->is_z80 = !strncmp(cursor, ":\"z80\"", 6);
        } else if (BEAMCHECK_IS_KEY("fill")) {
            for (size_t index = 0; index < sizeof board->memory; index++) {
                board->memory[index] =
                    index < 4 ? (uint8_t)beamcheck_parse_number(&cursor) : board->memory[index - 4];
            }
            board->is_filled = 1;
        } else if (BEAMCHECK_IS_KEY("ram")) {
            for (cursor += 2; *cursor == '[' || *cursor == ','; cursor += *cursor == ']') {
                uint16_t address = (uint16_t)beamcheck_parse_number(&cursor);
                beamcheck_store(board, address, (uint8_t)beamcheck_parse_number(&cursor));
            }
        }
    }
}

static inline void beamcheck_print_response(const beamcheck_board *board, beamcheck_buffer *output) {
    const uint16_t *addresses = (const uint16_t *)(const void *)board->addresses.bytes;
    beamcheck_print(output, "{\"final\":{");
#define BEAMCHECK_PRINT(name) \
    if (board->name != BEAMCHECK_UNKNOWN) { \
        beamcheck_print(output, "\"" #name "\":"); \
        beamcheck_print_number(output, (uint32_t)board->name, ','); \
    }
    if (board->is_z80) {
        BEAMCHECK_PRINT(pc) BEAMCHECK_PRINT(a) BEAMCHECK_PRINT(p)
        BEAMCHECK_Z80_REGISTERS(BEAMCHECK_PRINT)
    } else {
        BEAMCHECK_6502_REGISTERS(BEAMCHECK_PRINT)
    }
    beamcheck_print(output, "\"ram\":[");
    for (size_t index = 0; index < board->addresses.length / sizeof *addresses; index++) {
        beamcheck_print(output, index ? ",[" : "[");
        beamcheck_print_number(output, addresses[index], ',');
        beamcheck_print_number(output, board->memory[addresses[index]], ']');
    }
    if (board->is_results_only) {
        beamcheck_print(output, "]},\"ports\":[");
        beamcheck_close_array(output, &board->ports);
    } else {
        beamcheck_print(output, board->is_z80 ? "]},\"accesses\":[" : "]},\"cycles\":[");
        beamcheck_close_array(output, &board->trace);
    }
    beamcheck_print(output, "}\n");
}

static inline void beamcheck_clear_board(beamcheck_board *board) {
    const uint16_t *addresses = (const uint16_t *)(const void *)board->addresses.bytes;
    if (board->is_filled) memset(board->memory, 0, sizeof board->memory);
    for (size_t index = 0; index < board->addresses.length / sizeof *addresses; index++) {
        board->memory[addresses[index]] = 0;
    }
    board->is_filled = 0;
    board->trace.length = board->ports.length = board->addresses.length = 0;
}

/* Responds to every case on standard input, and returns the exit status. The cases of a CPU whose
 * function is NULL are skipped. */
static inline int beamcheck_serve(beamcheck_core *run_z80, beamcheck_core *run_6502) {
    enum { CHUNK_SIZE = 1 << 16 };
    static beamcheck_board board;
    static beamcheck_buffer input, output;
    long size;
    while ((size = (long)BEAMCHECK_READ_INPUT(beamcheck_reserve(&input, CHUNK_SIZE), CHUNK_SIZE)) > 0) {
        char *line = input.bytes, *input_end = input.bytes + input.length + size, *line_end;
        while ((line_end = (char *)memchr(line, '\n', (size_t)(input_end - line)))) {
            *line_end = 0;
            beamcheck_parse_request(&board, line);
            beamcheck_core *run = board.is_z80 ? run_z80 : run_6502;
            if (run) run(&board);
            if (run && !board.is_skipped) beamcheck_print_response(&board, &output);
            else beamcheck_print(&output, "{\"skip\":true}\n");
            beamcheck_clear_board(&board);
            line = line_end + 1;
        }
        input.length = (size_t)(input_end - line);
        memmove(input.bytes, line, input.length);
        if (output.length && fwrite(output.bytes, output.length, 1, stdout) != 1) return EXIT_FAILURE;
        output.length = 0;
        fflush(stdout);
    }
    return size < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
