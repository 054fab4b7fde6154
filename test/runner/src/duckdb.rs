//! The adapter: DuckDB in a Python process (`server.py`), asked and answered in lines of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;
use sqllogictest::{DB, DBOutput, DefaultColumnType};

pub struct DuckDb {
    server: Child,
    replies: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Table { columns: usize, rows: Vec<Vec<String>> },
    Error(String),
}

impl DuckDb {
    pub fn start(folder: &Path) -> io::Result<Self> {
        let mut server = Command::new(std::env::var_os("TSV_STRICT_PYTHON").unwrap_or("python3".into()))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("server.py"))
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(server.stdout.take().expect("stdout is piped"));
        Ok(Self { server, replies })
    }

    fn ask(&mut self, sql: &str) -> io::Result<Reply> {
        writeln!(self.server.stdin.as_ref().expect("stdin is piped"), "{}", serde_json::to_string(sql)?)?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl DB for DuckDb {
    type Error = io::Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> io::Result<DBOutput<DefaultColumnType>> {
        match self.ask(sql) {
            Ok(Reply::Table { columns, rows }) => {
                Ok(DBOutput::Rows { types: vec![DefaultColumnType::Any; columns], rows })
            }
            Ok(Reply::Error(message)) => Err(io::Error::other(message)),
            // Returned as an error, a crash would satisfy `statement error`.
            Err(error) => panic!("DuckDB stopped answering ({error}) at: {sql}"),
        }
    }
}

impl Drop for DuckDb {
    fn drop(&mut self) {
        // `wait` closes the server's input, on which it ends.
        let status = self.server.wait().expect("the server was started");
        assert!(status.success() || std::thread::panicking(), "DuckDB ended with {status}");
    }
}
