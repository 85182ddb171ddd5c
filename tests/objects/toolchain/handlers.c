// `raise CAUSE` stands for the interrupt controller. Every register must survive each handler.

extern char __vectors[];
volatile unsigned ticks, wakes;

__attribute__((noinline)) static unsigned busy(unsigned n) {
    volatile char far[5000];
    far[n] = far[4999] = n;
    return far[4999] * n;
}

__attribute__((interrupt("machine"))) void timer_handler(void) { ticks++; }
__attribute__((interrupt("machine"))) void external_handler(void) { wakes = busy(wakes + 3); }

#define EACH(action) ".irp r, 1, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31\n" action "\n.endr\n"

/// Gives 0 if the registers that no callee saves keep their values.
__attribute__((naked)) static int interrupted(void) {
    __asm__("addi sp, sp, -16\n sw ra, 0(sp)\n"
            EACH("li x\\r, 100 + \\r")
            "raise 7\n raise 11\n raise 7\n"
            EACH("addi x\\r, x\\r, -100 - \\r")
            EACH("or a0, a0, x\\r")
            "lw ra, 0(sp)\n addi sp, sp, 16\n ret");
}

int main(void) {
    __asm__ volatile("csrw mtvec, %0" : : "r"(__vectors + 1));
    return interrupted() ? 1 : 10 * wakes + ticks;
}
