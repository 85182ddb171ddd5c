//! Lets gdb control a simulation, through its remote protocol.

mod link;
mod registers;

use std::io::{self, Read, Write};
use std::marker::PhantomData;

use assembly::hardware::Debugger;
use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, SingleThreadStopReason};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep,
    SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use rustc_hash::FxHashSet;

use self::link::Link;
use self::registers::{Described, RegisterBytes};
use crate::{Fault, Simulator, Stop};

/// So many instructions run between two looks for an interrupt from gdb.
const STEPS_BETWEEN_POLLS: u32 = 1 << 14;

/// How gdb left the program.
pub enum Ending {
    /// It is to run on by itself.
    Detached,
    Killed,
    Stopped(Stop),
}

struct Session<'d, 's> {
    simulator: &'d mut Simulator<'s>,
    debugger: &'d Debugger,
    breakpoints: FxHashSet<u64>,
    is_stepping: bool,
    ending: Option<Stop>,
}

/// Serves gdb until it leaves or the program ends.
pub fn serve(
    simulator: &mut Simulator,
    debugger: &Debugger,
    input: impl Read + Send + 'static,
    output: impl Write + 'static,
) -> Result<Ending, String> {
    let breakpoints = FxHashSet::default();
    let mut session = Session { simulator, debugger, breakpoints, is_stepping: false, ending: None };
    let reason = GdbStub::new(Link::new(input, output)).run_blocking::<Events>(&mut session);
    match (reason, session.ending) {
        (_, Some(stop)) => Ok(Ending::Stopped(stop)),
        (Ok(DisconnectReason::Disconnect), _) => Ok(Ending::Detached),
        (Ok(_), _) => Ok(Ending::Killed),
        // gdb may close the connection without a word.
        (Err(error), _) if error.is_connection_error() => Ok(Ending::Killed),
        (Err(error), _) => Err(error.to_string()),
    }
}

impl Session<'_, '_> {
    /// Runs an instruction, together with its delay slot.
    fn advance(&mut self) -> Option<SingleThreadStopReason<u64>> {
        let simulator = &mut *self.simulator;
        let outcome = simulator.run(1).and_then(|()| simulator.run(simulator.delayed.is_some().into()));
        Some(match outcome {
            Ok(()) if self.is_stepping => SingleThreadStopReason::DoneStep,
            Ok(()) if self.breakpoints.contains(&simulator.address) => SingleThreadStopReason::SwBreak(()),
            Ok(()) => return None,
            Err(Stop::Fault(fault, reason)) => {
                // gdb shows only the signal.
                _ = simulator.machine.console.write_error(format!("{reason}\n").as_bytes());
                SingleThreadStopReason::Signal(match fault {
                    Fault::IllegalInstruction => Signal::SIGILL,
                    Fault::BadAccess => Signal::SIGSEGV,
                    Fault::Misaligned => Signal::SIGBUS,
                    Fault::Trap => Signal::SIGTRAP,
                })
            }
            Err(stop) => match *self.ending.insert(stop) {
                Stop::Exited(status) => SingleThreadStopReason::Exited(status),
                _ => SingleThreadStopReason::Terminated(Signal::SIGPIPE),
            },
        })
    }

    /// gdb extends the sign of an address for some processors.
    fn narrowed(&self, address: u64) -> u64 {
        address & dag_core::ty::low_mask(self.simulator.isa.description.pointer.bits()) as u64
    }
}

struct Events<'d, 's>(PhantomData<Session<'d, 's>>);

impl<'d, 's> BlockingEventLoop for Events<'d, 's> {
    type Target = Session<'d, 's>;
    type Connection = Link;
    type StopReason = SingleThreadStopReason<u64>;

    fn wait_for_stop_reason(
        session: &mut Session<'d, 's>,
        link: &mut Link,
    ) -> Result<Event<Self::StopReason>, WaitForStopReasonError<io::Error, io::Error>> {
        loop {
            let reason = (0..STEPS_BETWEEN_POLLS).find_map(|_| session.advance());
            session.simulator.flush().map_err(WaitForStopReasonError::Target)?;
            if let Some(reason) = reason {
                return Ok(Event::TargetStopped(reason));
            }
            if link.peek().map_err(WaitForStopReasonError::Connection)?.is_some() {
                return link.read().map(Event::IncomingData).map_err(WaitForStopReasonError::Connection);
            }
        }
    }

    fn on_interrupt(_: &mut Session<'d, 's>) -> io::Result<Option<Self::StopReason>> {
        Ok(Some(SingleThreadStopReason::Signal(Signal::SIGINT)))
    }
}

impl Target for Session<'_, '_> {
    type Arch = Described;
    type Error = io::Error;

    fn base_ops(&mut self) -> BaseOps<'_, Described, io::Error> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Session<'_, '_> {
    fn read_registers(&mut self, registers: &mut RegisterBytes) -> TargetResult<(), Self> {
        *registers = RegisterBytes::read(self.simulator, self.debugger);
        Ok(())
    }

    fn write_registers(&mut self, registers: &RegisterBytes) -> TargetResult<(), Self> {
        registers.write(self.simulator, self.debugger);
        Ok(())
    }

    fn read_addrs(&mut self, address: u64, to: &mut [u8]) -> TargetResult<usize, Self> {
        let bytes = self.simulator.machine.memory.from(self.narrowed(address));
        let count = bytes.len().min(to.len());
        to[..count].copy_from_slice(&bytes[..count]);
        if count == 0 { Err(TargetError::NonFatal) } else { Ok(count) }
    }

    fn write_addrs(&mut self, address: u64, bytes: &[u8]) -> TargetResult<(), Self> {
        let (address, machine) = (self.narrowed(address), &mut self.simulator.machine);
        machine
            .memory
            .get_mut(address, bytes.len(), true)
            .ok_or(TargetError::NonFatal)?
            .copy_from_slice(bytes);
        machine.note_write(address, bytes.len() as u64);
        Ok(())
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Session<'_, '_> {
    fn resume(&mut self, _: Option<Signal>) -> io::Result<()> {
        self.is_stepping = false;
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Session<'_, '_> {
    fn step(&mut self, _: Option<Signal>) -> io::Result<()> {
        self.is_stepping = true;
        Ok(())
    }
}

impl Breakpoints for Session<'_, '_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Session<'_, '_> {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.breakpoints.insert(self.narrowed(address));
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(self.breakpoints.remove(&self.narrowed(address)))
    }
}
