//! Takes the place of glibc's look-ups, which load the host's name service modules and so crash a
//! static program. These find nothing. Code that needs an answer asks `getent`.

use nix::libc::{EAI_FAIL, ENOENT, addrinfo, c_char, c_int, passwd, uid_t};

/// The `which` crate calls it for a `~` in `PATH`, where `HOME` is not set.
#[unsafe(no_mangle)]
extern "C" fn getpwuid_r(
    _uid: uid_t,
    _entry: *mut passwd,
    _buffer: *mut c_char,
    _length: usize,
    _found: *mut *mut passwd,
) -> c_int {
    ENOENT
}

/// `std::net` calls it for any address that is not written in digits.
#[unsafe(no_mangle)]
extern "C" fn getaddrinfo(
    _host: *const c_char,
    _service: *const c_char,
    _hints: *const addrinfo,
    _found: *mut *mut addrinfo,
) -> c_int {
    EAI_FAIL
}

/// glibc's own would bring its `getaddrinfo` along.
#[unsafe(no_mangle)]
extern "C" fn freeaddrinfo(_found: *mut addrinfo) {}
