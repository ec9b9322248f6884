//! The shell that runs wavelit's RUN lines.
