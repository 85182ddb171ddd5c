//! The connection to gdb, over any pair of streams.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use gdbstub::conn::{Connection, ConnectionExt};

/// The bytes that may wait to be read.
const BACKLOG: usize = 1 << 16;

/// A thread reads the input, since a pipe can't be asked whether it has any.
pub struct Link {
    input: Receiver<u8>,
    peeked: Option<u8>,
    output: BufWriter<Box<dyn Write>>,
}

impl Link {
    pub fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Link {
        let (sender, receiver) = mpsc::sync_channel(BACKLOG);
        std::thread::spawn(move || {
            BufReader::new(input).bytes().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Link { input: receiver, peeked: None, output: BufWriter::new(Box::new(output)) }
    }
}

impl Connection for Link {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.output.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl ConnectionExt for Link {
    fn read(&mut self) -> io::Result<u8> {
        self.output.flush()?;
        self.peeked.take().or_else(|| self.input.recv().ok()).ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        self.output.flush()?;
        match self.peeked.map_or_else(|| self.input.try_recv(), Ok) {
            Ok(byte) => Ok(Some(*self.peeked.insert(byte))),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
