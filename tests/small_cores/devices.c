#define PORT (*(volatile unsigned char *)0x21)

volatile unsigned events;
void wake(void);

// CHECK-LABEL: set_bit:
// CHECK-NEXT: bis.b #64, &33
// CHECK-NEXT: ret
void set_bit(void) { PORT |= 0x40; }

// CHECK-LABEL: count:
// CHECK-NEXT: add r13, 0(r12)
// CHECK-NEXT: ret
void count(volatile unsigned *counter, unsigned step) { *counter += step; }

// Another access comes between the load and the store, so they stay apart.
// CHECK-LABEL: in_order:
// CHECK-NEXT: mov &events, r12
// CHECK-NEXT: mov.b #0, &33
// CHECK: mov r12, &events
void in_order(void) {
    unsigned seen = events;
    PORT = 0;
    events = seen | 1;
}

// The load has another use, so it is made once, into a register.
// CHECK-LABEL: read_once:
// CHECK-NEXT: mov &events, r12
// CHECK-NOT: &events,
// CHECK: mov r{{[0-9]+}}, &events
unsigned read_once(void) {
    unsigned seen = events;
    events = seen | 1;
    return seen;
}

// CHECK-LABEL: leaf:
// CHECK-NEXT: add #1, &events
// CHECK-NEXT: reti
// CHECK: __interrupt_vector_0,
// CHECK-NEXT: .short leaf
__attribute__((interrupt(0))) void leaf(void) { events++; }

// CHECK-LABEL: caller:
// CHECK-COUNT-5: push r1{{[1-5]}}
// CHECK-NEXT: call #wake
// CHECK-COUNT-5: pop r1{{[1-5]}}
// CHECK-NEXT: reti
// CHECK: __interrupt_vector_14,
// CHECK-NEXT: .short caller
__attribute__((interrupt(14))) void caller(void) { wake(); }

// A `long` is split between the last register and the stack, even after a structure that went on the stack.
// CHECK-LABEL: split:
// CHECK-DAG: mov r15, r12
// CHECK-DAG: mov 12(r1), r13
struct Big { int words[5]; };
long split(struct Big big, int a, int b, int c, long d) { return d; }

// Not even the hidden pointer is fetched for a naked function.
// CHECK-LABEL: bare:
// CHECK-NOT: mov
// CHECK: nop
__attribute__((naked)) struct Big bare(int count, ...) { __asm__("nop"); }
