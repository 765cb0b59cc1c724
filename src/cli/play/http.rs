//! An HTTP server on loopback, which answers only its own page.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use beamcheck::{Error, Hash, Result};

const MAX_HEAD_SIZE: u64 = 32 << 10;
const MAX_HEADER_COUNT: usize = 100;
const MAX_BODY_SIZE: usize = 16 << 10;
const MAX_CONNECTION_COUNT: usize = 64;
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// The page can load nothing from elsewhere, and no other page can embed it or learn its address.
const SECURITY_HEADERS: &str = "Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'\r\n\
    Referrer-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n";

/// A request that has the token, and comes from no other origin.
pub struct Request {
    pub method: String,
    /// The path, without the query.
    pub path: String,
    pub body: Vec<u8>,
}

pub struct Response {
    /// The code and the reason.
    pub status: &'static str,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Response {
    pub fn from_text(status: &'static str, text: &str) -> Self {
        Self {
            status,
            content_type: "text/plain; charset=utf-8",
            body: text.into(),
        }
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Self {
            status,
            content_type,
            body,
        } = self;
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\n{SECURITY_HEADERS}\r\n"
        );
        stream.write_all(&[head.as_bytes(), body].concat())
    }
}

type Handler<'a> = &'a (dyn Fn(&Request) -> Response + Sync);

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

impl Server {
    /// Listens on `port` of 127.0.0.1, or on any free port if that is 0.
    pub fn bind(port: u16) -> Result<Self> {
        let to_error =
            |cause: io::Error| Error::new(format!("cannot listen on 127.0.0.1:{port}: {cause}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(to_error)?;
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|cause| Error::new(format!("cannot create a token: {cause}")))?;
        Ok(Self {
            port: listener.local_addr().map_err(to_error)?.port(),
            listener,
            token: format!("{:032x}", u128::from_le_bytes(bytes)),
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Answers requests until the process ends.
    pub fn serve(&self, handler: Handler<'_>) -> ! {
        let connection_count = &AtomicUsize::new(0);
        thread::scope(|scope| {
            loop {
                let Ok((stream, _)) = self.listener.accept() else {
                    // For example, there is no free file descriptor.
                    thread::sleep(Duration::from_millis(100));
                    continue;
                };
                if connection_count.load(Ordering::Relaxed) < MAX_CONNECTION_COUNT {
                    connection_count.fetch_add(1, Ordering::Relaxed);
                    scope.spawn(move || {
                        // A browser closes connections at any time, and opens new ones.
                        _ = self.serve_connection(&stream, handler);
                        connection_count.fetch_sub(1, Ordering::Relaxed);
                    });
                }
            }
        })
    }

    fn serve_connection(&self, stream: &TcpStream, handler: Handler<'_>) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(IDLE_TIMEOUT))?;
        stream.set_write_timeout(Some(IDLE_TIMEOUT))?;
        let mut reader = BufReader::new(stream);
        while !reader.fill_buf()?.is_empty() {
            match self.read_request(&mut reader)? {
                Ok(request) => handler(&request).write(stream)?,
                Err(rejection) => return rejection.write(stream),
            }
        }
        Ok(())
    }

    fn read_request(&self, reader: &mut impl BufRead) -> io::Result<Result<Request, Response>> {
        let (mut head, mut limited) = (Vec::new(), reader.take(MAX_HEAD_SIZE));
        while !head.ends_with(b"\n\r\n") && limited.read_until(b'\n', &mut head)? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADER_COUNT];
        let mut parsed = httparse::Request::new(&mut headers);
        let is_complete = parsed.parse(&head).is_ok_and(|status| status.is_complete());
        let get_header = |name: &str| {
            let mut headers = parsed.headers.iter();
            let header = headers.find(|header| header.name.eq_ignore_ascii_case(name))?;
            Some(String::from_utf8_lossy(header.value))
        };
        let length = get_header("Content-Length").map_or(Some(0), |text| text.parse().ok());
        let is_valid = is_complete && get_header("Transfer-Encoding").is_none();
        let Some(length) = length.filter(|&length| is_valid && length <= MAX_BODY_SIZE) else {
            return Ok(Err(Response::from_text(
                "400 Bad Request",
                "the request is malformed or too large",
            )));
        };
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;

        let target = parsed.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // A page of another site can make its own host name resolve to 127.0.0.1.
        let host = get_header("Host").unwrap_or_default();
        let is_own_host = (["127.0.0.1", "localhost"].iter()).any(|name| {
            host == format!("{name}:{}", self.port) || self.port == 80 && host == *name
        });
        if !is_own_host
            || get_header("Origin").is_some_and(|origin| origin != format!("http://{host}"))
        {
            return Ok(Err(Response::from_text(
                "403 Forbidden",
                "the request is from another origin",
            )));
        }
        // The time to compare hashes reveals nothing about the token.
        let token = query.strip_prefix("token=").unwrap_or_default();
        if Hash::of(token.as_bytes()) != Hash::of(self.token.as_bytes()) {
            let text =
                "the token is missing or wrong: open the address that `beamcheck play` printed";
            return Ok(Err(Response::from_text("403 Forbidden", text)));
        }
        Ok(Ok(Request {
            method: parsed.method.unwrap_or_default().into(),
            path: path.into(),
            body,
        }))
    }
}
