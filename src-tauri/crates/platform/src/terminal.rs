/// Throws away what has been typed at the terminal and not yet read, a half-typed line included.
pub fn discard_typed_input() {
    // SAFETY: it takes no pointer, and fails harmlessly where the input is no terminal.
    #[cfg(unix)]
    unsafe {
        libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH);
    }
    // SAFETY: the handle is this process's own, and the call fails harmlessly where it is no console.
    #[cfg(windows)]
    unsafe {
        use std::os::windows::io::AsRawHandle;
        windows_sys::Win32::System::Console::FlushConsoleInputBuffer(std::io::stdin().as_raw_handle());
    }
}
