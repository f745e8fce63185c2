/* Bochs is driven through its debugger, which sets registers and saves memory to a file. It has no
 * command to load any, so bytes go in by way of the machine's disk. */
#define _GNU_SOURCE /* memfd_create and dl_iterate_phdr */

#include "bochs.h"

#include <err.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

enum { MEMORY_MIB = 256, SECTOR = 512, DISK_SIZE = 1008 * SECTOR, LONGEST_READ = 256 * SECTOR };
enum { TABLE_LENGTH = 512, MOST_TABLES = 192, PRESENT_AND_WRITABLE = 3 };

extern const char bochs_rom[BOCHS_ROM_SIZE];

typedef struct {
    size_t table_count;
    uint64_t next_frame;
    uint64_t tables[MOST_TABLES][TABLE_LENGTH];
} AddressSpace;

static struct {
    pid_t process;
    int debugger, disk, dump;
    char reply[1 << 14];
    AddressSpace *program, *call; /* a call has the program's pages, and those that it shares */
} bochs;

/* Page tables */

static uint64_t *find_entry(AddressSpace *space, uintptr_t address) {
    uint64_t *table = space->tables[0];
    for (int shift = 39; shift > 12; shift -= 9) {
        uint64_t *entry = &table[(address >> shift) % TABLE_LENGTH];
        if (!*entry) {
            if (space->table_count == MOST_TABLES) errx(1, "the page tables are full");
            *entry = (BOCHS_PAGE_TABLES + space->table_count++ * PAGE) | PRESENT_AND_WRITABLE;
        }
        table = space->tables[(*entry - BOCHS_PAGE_TABLES) / PAGE];
    }
    return &table[address / PAGE % TABLE_LENGTH];
}

static void map_physical(AddressSpace *space, uintptr_t start, size_t size) {
    for (uintptr_t page = start; page < start + size; page += PAGE)
        *find_entry(space, page) = page | PRESENT_AND_WRITABLE;
}

static void map_pages(AddressSpace *space, Pages pages) {
    for (size_t done = 0; done < pages.size; done += PAGE) {
        uint64_t *entry = find_entry(space, (uintptr_t)pages.start + done);
        if (*entry) continue;
        if (space->next_frame == MEMORY_MIB << 20) errx(1, "the emulated memory is full");
        *entry = space->next_frame | PRESENT_AND_WRITABLE;
        space->next_frame += PAGE;
    }
}

/* The debugger */

static void await_prompt(void) {
    for (size_t length = 0;;) {
        const ssize_t count =
            read(bochs.debugger, bochs.reply + length, sizeof bochs.reply - 1 - length);
        if (count <= 0) errx(1, "Bochs has stopped:\n%.*s", (int)length, bochs.reply);
        bochs.reply[length += (size_t)count] = 0;
        const char *prompt = strstr(bochs.reply, "<bochs:");
        if (prompt && strstr(prompt, "> ")) return;
    }
}

__attribute__((format(printf, 1, 2))) static void command(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(bochs.debugger, format, arguments);
    va_end(arguments);
    await_prompt();
}

static void resume(void) {
    command("continue\n");
    if (!strstr(bochs.reply, "Magic breakpoint")) errx(1, "a fault in Bochs:\n%s", bochs.reply);
}

static void call(uintptr_t function, uintptr_t first, uintptr_t second) {
    command("set rax = %#lx\n", function);
    command("set rdi = %#lx\n", first);
    command("set rsi = %#lx\n", second);
    resume();
}

static void copy_in(uintptr_t to, const void *from, size_t size) {
    for (size_t done = 0; done < size; done += LONGEST_READ) {
        const size_t length = size - done < LONGEST_READ ? size - done : LONGEST_READ;
        if (pwrite(bochs.disk, (const char *)from + done, length, 0) != (ssize_t)length)
            err(1, "cannot write the emulated disk");
        call(BOCHS_READ_DISK, to + done, length / SECTOR);
    }
}

static void copy_out(Pages pages) {
    if (!pages.size) return;
    if (ftruncate(bochs.dump, 0)) err(1, "cannot empty a file");
    command("writemem \"/dev/fd/%d\" %p %zu\n", bochs.dump, (void *)pages.start, pages.size);
    if (pread(bochs.dump, pages.start, pages.size, 0) != (ssize_t)pages.size)
        errx(1, "Bochs did not save its memory:\n%s", bochs.reply);
}

static void share(AddressSpace *space, const Pages *shared, size_t count) {
    for (size_t i = 0; i < count; i++) map_pages(space, shared[i]);
    copy_in(BOCHS_PAGE_TABLES, space->tables, space->table_count * PAGE);
    for (size_t i = 0; i < count; i++)
        copy_in((uintptr_t)shared[i].start, shared[i].start, shared[i].size);
}

void call_in_bochs(void (*function)(void *), void *argument, const Pages *shared, size_t count) {
    *bochs.call = *bochs.program;
    share(bochs.call, shared, count);
    call((uintptr_t)function, (uintptr_t)argument, 0);
    for (size_t i = 0; i < count; i++) copy_out(shared[i]);
}

/* Starting */

/* A file that Bochs inherits, and opens as /dev/fd/N. Without `bytes` it holds zeros. */
static int new_file(const void *bytes, size_t size) {
    const int file = memfd_create("bochs", 0);
    if (file < 0 || ftruncate(file, (off_t)size) ||
        (bytes && write(file, bytes, size) != (ssize_t)size))
        err(1, "cannot make a file for Bochs");
    return file;
}

static int new_configuration(void) {
    const int file = new_file(NULL, 0);
    dprintf(file,
            "cpu: model=tigerlake, reset_on_triple_fault=0\n"
            "memory: guest=%d, host=%d\n"
            "romimage: file=/dev/fd/%d\n"
            "optramimage1: file=/dev/fd/%d, address=%#x\n"
            "ata0-master: type=disk, path=/dev/fd/%d, cylinders=1, heads=16, spt=63\n"
            "magic_break: enabled=1\n"
            "display_library: term\n"
            "sound: driver=dummy\n"
            "pci: enabled=0\n"
            "info: action=ignore\n"
            "panic: action=fatal\n",
            MEMORY_MIB, MEMORY_MIB, new_file(bochs_rom, BOCHS_ROM_SIZE),
            new_file(bochs.program->tables, bochs.program->table_count * PAGE), BOCHS_PAGE_TABLES,
            bochs.disk);
    return file;
}

static void stop(void) {
    kill(bochs.process, SIGKILL);
    waitpid(bochs.process, NULL, 0);
}

static void launch(void) {
    bochs.disk = new_file(NULL, DISK_SIZE);
    bochs.dump = new_file(NULL, 0);
    char configuration[32];
    snprintf(configuration, sizeof configuration, "/dev/fd/%d", new_configuration());
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) err(1, "cannot talk to Bochs");
    bochs.process = fork();
    if (bochs.process < 0) err(1, "cannot start Bochs");
    if (!bochs.process) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int stream = 0; stream <= STDERR_FILENO; stream++) dup2(ends[1], stream);
        setenv("TERM", "dumb", true);
        execlp("bochs", "bochs", "-q", "-f", configuration, (char *)NULL);
        err(1, "cannot run bochs");
    }
    atexit(stop);
    close(ends[1]);
    bochs.debugger = ends[0];
    await_prompt();
    resume();
}

static void share_for_good(uintptr_t start, size_t size) {
    const Footprint footprint = {start % PAGE, size};
    share(bochs.program, &(Pages){(char *)(start - footprint.offset), paged_size(footprint)}, 1);
}

static int share_segments(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            share_for_good(object->dlpi_addr + segment->p_vaddr, segment->p_memsz);
        if (segment->p_type == PT_TLS && object->dlpi_tls_data)
            share_for_good((uintptr_t)object->dlpi_tls_data, segment->p_memsz);
    }
    return 0;
}

void start_bochs(void) {
    AddressSpace *space = bochs.program = calloc(2, sizeof *space);
    if (!space) errx(1, "out of memory");
    bochs.call = space + 1;
    space->table_count = 1;
    space->next_frame = BOCHS_STACK_TOP;
    map_physical(space, BOCHS_ROM, BOCHS_ROM_SIZE);
    map_physical(space, BOCHS_PAGE_TABLES, sizeof space->tables);
    map_physical(space, BOCHS_STACK_BOTTOM, BOCHS_STACK_TOP - BOCHS_STACK_BOTTOM);
    launch();

    dl_iterate_phdr(share_segments, NULL);
    enum { THREAD_HEADER_SIZE = 64 }; /* it holds the stack protector's canary */
    const uintptr_t thread = (uintptr_t)__builtin_thread_pointer();
    share_for_good(thread, THREAD_HEADER_SIZE);
    call(BOCHS_SET_THREAD, thread, 0);
}
