// Runs a flat image on simavr's ATmega1284P. GPIOR0 is the console, and a write to GPIOR1 ends it with that status.
#include <simavr/sim_avr.h>
#include <simavr/sim_io.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONSOLE = 0x3e, POWER_OFF = 0x4a, FAILED = 125 };

static void print(avr_t *core, avr_io_addr_t address, uint8_t byte, void *context) { putchar(byte); }
static void stop(avr_t *core, avr_io_addr_t address, uint8_t status, void *context) { exit(status); }

int main(int count, char **arguments) {
    FILE *image = count == 2 ? fopen(arguments[1], "rb") : NULL;
    avr_t *core = avr_make_mcu_by_name("atmega1284p");
    if (!image || !core || avr_init(core) || !fread(core->flash, 1, core->flashend + 1, image)) return FAILED;
    core->codeend = core->flashend;
    avr_register_io_write(core, CONSOLE, print, NULL);
    avr_register_io_write(core, POWER_OFF, stop, NULL);
    while (avr_run(core) == cpu_Running) continue;
    return FAILED;
}
