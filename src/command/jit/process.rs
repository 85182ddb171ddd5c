//! Does for a module what the linker and the C library's start-up code do for a program.
//!
//! The user has asked for the module to be run, so it is trusted here as any program is.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::{mem, ptr};

use isel::__private::{Loaded, find_symbol as find_loaded_symbol};

/// A C compiler's driver links these, but this command needn't have loaded them.
const USUAL_LIBRARIES: [&str; 2] = ["libatomic.so.1", "libstdc++.so.6"];

/// `main` and the constructors take the number of arguments, the arguments and the environment.
type Entry = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn at_quick_exit(handler: extern "C" fn()) -> c_int;
    fn __cxa_atexit(handler: *const c_void, argument: *const c_void, library: *const c_void) -> c_int;
}

/// It is never freed, since its exit handlers run last of all.
static PROGRAM: OnceLock<Loaded> = OnceLock::new();

pub fn load_library(name: &OsStr) -> Result<(), String> {
    let name = CString::new(name.as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the name ends with a zero, and after a failure `dlerror` gives a string.
    unsafe {
        match libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL).is_null() {
            true => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()),
            false => Ok(()),
        }
    }
}

/// Loads no more of the usual libraries than it takes.
pub fn find_symbol(name: &str) -> Option<usize> {
    // No shared library has these: the linker puts them into each program.
    let own: *const () = match name {
        "atexit" => libc::atexit as _,
        "at_quick_exit" => at_quick_exit as _,
        "pthread_atfork" => libc::pthread_atfork as _,
        "__dso_handle" => (&raw const PROGRAM).cast(),
        "__isel_find_thread_local" => find_thread_local as _,
        _ => {
            let after_loading =
                |library: &&str| load_library(library.as_ref()).ok().and(find_loaded_symbol(name));
            return find_loaded_symbol(name).or_else(|| USUAL_LIBRARIES.iter().find_map(after_loading));
        }
    };
    Some(own.expose_provenance())
}

/// Runs the constructors and `main`, and exits with its status, or with 0 if it gives none.
pub fn run(code: Loaded, main: usize, has_status: bool, command_line: &[OsString]) -> ! {
    let code = PROGRAM.get_or_init(|| code);
    let words = command_line.iter().map(|word| CString::new(word.as_bytes()).unwrap_or_default().into_raw());
    let (count, arguments) =
        (command_line.len() as c_int, Vec::from_iter(words.chain([ptr::null_mut()])).leak());
    // SAFETY: these are the addresses of functions, which take no more than they are given here.
    unsafe {
        // Rust ignores this signal, but a C program expects a closed pipe to end it.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for destructor in listed_functions(code, ".fini_array") {
            __cxa_atexit(destructor, ptr::null(), ptr::null());
        }
        let mut call = |function| {
            mem::transmute::<*const c_void, Entry>(function)(count, arguments.as_mut_ptr(), environ)
        };
        listed_functions(code, ".init_array").for_each(|constructor| _ = call(constructor));
        let status = call(ptr::with_exposed_provenance(main));
        libc::exit(if has_status { status } else { 0 })
    }
}

/// The addresses in a family of sections. Those whose names end with a priority come first, in that order.
fn listed_functions(code: &Loaded, family: &str) -> impl Iterator<Item = *const c_void> {
    let mut sections =
        Vec::from_iter(code.sections.iter().filter(|(name, _)| name.starts_with(family.as_bytes())));
    sections.sort_by_key(|(name, _)| (name.len() == family.len(), name));
    let word = size_of::<usize>();
    let places = sections
        .into_iter()
        .flat_map(move |(_, place)| (0..place.len() / word).map(move |nth| place.start + nth * word));
    // SAFETY: each place lies within a section that `code` keeps mapped.
    places.map(|place| unsafe { ptr::with_exposed_provenance::<*const c_void>(place).read_unaligned() })
}

/// `entry` holds a variable's address in the module's template. This gives its address in the thread's copy.
///
/// A copy is never freed, since a destructor may use it at any time until its thread is gone.
extern "C" fn find_thread_local(entry: &usize) -> usize {
    thread_local!(static COPY: Cell<usize> = const { Cell::new(0) });
    let Loaded { thread_template: template, align, .. } = PROGRAM.get().expect("the program is running");
    if !template.contains(entry) {
        // It is a library's variable, which was looked up on the main thread.
        // SAFETY: neither call has any precondition.
        if unsafe { libc::gettid() != libc::getpid() } {
            eprintln!("error: only the main thread can use a thread-local variable of a shared library");
            std::process::abort();
        }
        return *entry;
    }
    if COPY.get() == 0 {
        let layout = Layout::from_size_align(template.len(), *align).expect("the template has this layout");
        // SAFETY: the template isn't empty and stays mapped, and the copy is as long.
        unsafe {
            let copy =
                ptr::NonNull::new(alloc::alloc(layout)).unwrap_or_else(|| alloc::handle_alloc_error(layout));
            ptr::copy_nonoverlapping(
                ptr::with_exposed_provenance(template.start),
                copy.as_ptr(),
                template.len(),
            );
            COPY.set(copy.as_ptr().expose_provenance());
        }
    }
    COPY.get() + (entry - template.start)
}
