"""The finding for arguments that an operation cannot use."""

from doctor.findings import Code, Severity

BAD_ARGUMENTS = Code("usage.arguments", Severity.ERROR, "The command line is wrong.")
