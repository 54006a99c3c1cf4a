"""One tool call, as a tool sees it."""

from __future__ import annotations

from dataclasses import dataclass, field

from functionz.core.context import Context
from functionz.core.events import Sink
from functionz.library import Functionz
from functionz.sandbox.runner import warm_up
from functionz.servers.mcp_access import ServerAccess
from functionz.servers.mcp_lending import Lender, Loan
from functionz.servers.mcp_replies import CallReport


@dataclass
class ClientCall:
    library: Functionz
    access: ServerAccess
    lender: Lender
    ctx: Context
    """Afterwards, it knows the secrets that the call's run came to hold."""
    report: CallReport = field(default_factory=CallReport)

    def context(self, loan: Loan, *sinks: Sink) -> Context:
        """For the call's run, which may read what was lent."""
        if loan.grants:  # or each call would import the readers anew
            warm_up(self.library.host.settings, tables=True)
        self.ctx = self.ctx.lending(loan.grants).watched_by(*sinks)
        return self.ctx

    def reported(self, loan: Loan) -> Context:
        """Likewise, where all that the run says and writes goes with the result."""
        return self.context(loan, self.report.account, self.report.hear)
