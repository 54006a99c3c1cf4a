"""A command line as the simple commands that it would run, however they are quoted, joined or wrapped.

`shlex` knows neither substitutions nor which operators were quoted, and a full shell parser refuses the
half-formed text that models write. This reader takes any text, and errs towards seeing a command.
"""

from __future__ import annotations

import codecs
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

_DEPTH = 8
_TOKENS = 20_000
_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\$IFS\b|\$\{IFS\})
      | (?P<opens>\$\(|[<>]\(|`)
      | (?P<redirect>\d?(?:&?>[>|&]?|<<<|<<-?|<))
      | (?P<operator>\|\||&&|\|&?|[;&\n()])
      | \$'(?P<escaped>(?:[^'\\]|\\.)*+)'?
      | '(?P<single>[^']*+)'?
      | "(?P<double>(?:[^"\\]|\\.)*+)"?
      | \\(?P<literal>.?)
      | (?P<plain>\$?[^\s'"`\\$;&|()<>]*+)""",
    re.VERBOSE | re.DOTALL,
)
_HERE_DOCUMENT = re.compile(
    r"""[ \t]*+(['"\\]?)([\w-]++)['"]?([^\n]*+)\n(.*?)^\t*\2$""", re.DOTALL | re.MULTILINE
)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)?|`([^`]*+)`")
_SHELL_IN_CODE = re.compile(r"(?:system|popen|run|call|output|exec\w*)\(\s*(\[[^\]]{0,999}|.{0,999})", re.I)
_KEYWORDS = frozenset("! { } do done elif else export fi if then until while".split())  # noqa: SIM905

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "eval", "source", ".", "iex"})
INTERPRETERS = frozenset({"python", "perl", "ruby", "node", "php", "pwsh", "powershell"})

# Programs that run the rest of their line: the options that take a value, and how many operands come first.
_WRAPPERS = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "chroot": ("", 1),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C", 0),
    "exec": ("-a", 0),
    "flock": ("-w", 1),
    "ionice": ("-c -n", 0),
    "nice": ("-n", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "ssh": ("-i -p -l -o -F -J", 1),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u -g -p -C -D --user --group", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k", 1),
    "watch": ("-n", 0),
    "xargs": ("-I -n -P -d -L -a", 0),
}


class TooDeep(Exception):
    """Commands are nested in one another past any honest need."""


@dataclass(frozen=True)
class Command:
    """One program with its words, as the shell would hand them over."""

    program: str
    """Without its folder, its version or `.exe`."""
    words: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    fed_by: frozenset[str] = frozenset()
    """Programs whose output it gets, through a pipe or a substitution."""
    folder: str = ""
    """Where an earlier `cd` has led."""

    @cached_property
    def flags(self) -> frozenset[str]:
        """Each option by itself: `-rf` gives `-r`, `-f` and `-rf`."""
        options = [word.partition("=")[0] for word in self.words if word.startswith("-")]
        letters = (f"-{letter}" for option in options if option[1:2] != "-" for letter in option[1:])
        return frozenset((*options, *letters))

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if not word.startswith("-"))

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """Its words as paths, `if=FILE` and `@FILE` among them."""
        named = (word.rpartition("=")[2] for word in self.words if "=" in word)
        return tuple(normal_path(word.lstrip("@"), self.folder) for word in (*self.operands, *named))


def normal_path(path: str, folder: str = "") -> str:
    """One spelling for a path: the home folder is `~`, and `.`, `..` and doubled slashes are gone."""
    path = re.sub(r"^\$\{?HOME\}?", "~", path)
    path = path if path.startswith("~") else posixpath.join(folder, path)
    path = posixpath.normpath(re.sub(r"^~[\w-]*(?=/|$)", "/home/~", path))
    return re.sub(r"^/+", "/", path).replace("/home/~", "~", 1)


def commands(text: str) -> list[Command]:
    """Every command in `text`: wrappers, what they wrap, and what substitutions run."""
    return _ShellReader(0, {}, "", count()).read(text)


@dataclass
class _Draft:
    """A command whose end has not come yet."""

    closer: str = ""
    words: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    word: str | None = None
    redirect: str = ""
    fed_by: set[str] = field(default_factory=set)
    piped_text: str = ""
    began: int = 0

    def end_word(self) -> None:
        if self.word is not None:
            if self.redirect:
                self.redirects.append((self.redirect, self.word))
            else:
                self.words.append(self.word)
            self.word, self.redirect = None, ""


@dataclass
class _ShellReader:
    depth: int
    variables: dict[str, str]
    folder: str
    tokens: Iterator[int]
    """Counts those of inner readers too: a short text can unfold into a great deal."""
    found: list[Command] = field(default_factory=list)

    def read(self, text: str) -> list[Command]:
        stack, at = [_Draft()], 0
        while at < len(text) and (token := _TOKEN.match(text, at)):
            kind, draft, at = token.lastgroup or "", stack[-1], token.end()
            value = token[kind]
            if self.depth + len(stack) > _DEPTH or next(self.tokens) > _TOKENS:
                raise TooDeep
            if kind == "plain" and value.startswith("#") and draft.word is None and not draft.closer:
                at += len(text[at:].partition("\n")[0])
            elif kind == "redirect" and value in ("<<", "<<-") and (here := _HERE_DOCUMENT.match(text, at)):
                draft.end_word()
                draft.redirects.append(("<<<", here[4]))
                self._substitute(draft, "" if here[1] else here[4])
                text, at = here[3] + text[here.end() :], 0
            elif kind in ("opens", "operator") and value == draft.closer:
                self._close(stack)
            elif kind == "opens":
                stack.append(_Draft("`" if value == "`" else ")", began=len(self.found)))
            elif kind == "operator":
                stack[-1] = self._finish(draft, piped=value in ("|", "|&"))
            elif kind in ("space", "redirect"):
                draft.end_word()
                draft.redirect = value if kind == "redirect" else draft.redirect
            elif token[0] != "\\\n":
                self._extend(draft, kind, value)
        while len(stack) > 1:
            self._close(stack)
        self._finish(stack[0])
        return self.found

    def _extend(self, draft: _Draft, kind: str, text: str) -> None:
        if kind == "escaped":
            text = re.sub(r"\\(x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|[nt])", _unescaped, text)
        elif kind == "double":
            text = re.sub(r'\\(["\\$`])', r"\1", text)
            self._substitute(draft, text)
        if kind in ("double", "plain") and "$" in text:
            text = _VARIABLE.sub(lambda found: self.variables.get(found[1], found[0])[:200], text)
        first, *rest = text.split(" ") if kind == "plain" else [text]  # a variable may hold several words
        draft.word = (draft.word or "") + first
        for word in rest:
            draft.end_word()
            draft.word = word

    def _substitute(self, draft: _Draft, text: str) -> None:
        for inner in _SUBSTITUTION.finditer(text):
            draft.fed_by |= {command.program for command in self._nested(inner[1] or inner[2] or "")}

    def _close(self, stack: list[_Draft]) -> None:
        """End a substitution. What `echo` or `which` would print stands in its place."""
        inner = stack.pop()
        self._finish(inner)
        ran, outer = self.found[inner.began :], stack[-1]
        outer.fed_by |= {command.program for command in ran}
        known = bool(ran) and ran[-1].program in ("echo", "printf", "which")
        self._extend(outer, "plain", " ".join(ran[-1].operands) if known else "$()")

    def _finish(self, draft: _Draft, *, piped: bool = False) -> _Draft:
        """Take in a command, and give the draft of the next."""
        draft.end_word()
        words = self._without_prefix(draft.words)
        writes = (target for operator, target in draft.redirects if ">" in operator and target not in "12-")
        base = Command(
            "",
            writes=tuple(normal_path(target, self.folder) for target in writes),
            reads=tuple(
                normal_path(path, self.folder) for operator, path in draft.redirects if operator == "<"
            ),
            fed_by=frozenset(draft.fed_by),
            folder=self.folder,
        )
        given = [draft.piped_text, *(text for operator, text in draft.redirects if operator == "<<<")]
        ran = list(self._unwrapped(words, base, " ".join(given).strip())) if words or draft.redirects else []
        self.found += ran
        following = _Draft(draft.closer, began=draft.began)
        if piped or not ran:  # a bracket or a new line between a pipe and its reader changes nothing
            following.fed_by = draft.fed_by | {command.program for command in ran}
            said = ran and ran[-1].program in ("echo", "printf")
            following.piped_text = " ".join(ran[-1].operands) if said else " ".join(given)
        return following

    def _without_prefix(self, words: list[str]) -> list[str]:
        for at, word in enumerate(words):
            if assignment := _ASSIGNMENT.fullmatch(word):
                self.variables[assignment[1]] = assignment[2]
            elif word not in _KEYWORDS:
                return words[at:]
        return []

    def _unwrapped(self, words: list[str], base: Command, stdin: str, depth: int = 0) -> Iterator[Command]:
        if depth > _DEPTH:
            raise TooDeep
        name = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe") if words else ""
        command = replace(
            base, program=re.sub(r"^(python|pip|perl|php)[\d.]+$", r"\1", name), words=(*words[1:],)
        )
        yield command
        program, rest = command.program, words[1:]
        if program in ("cd", "pushd"):
            self.folder = command.paths[0] if command.paths else "~"
        elif program in _WRAPPERS and not (program == "command" and rest[:1] == ["-v"]):
            inner = self._without_prefix(_wrapped(program, rest)) + (
                stdin.split() if program == "xargs" else []
            )
            if inner and (program in ("ssh", "watch") or " " in inner[0]):
                self._nested(" ".join(inner))
            elif inner:
                yield from self._unwrapped(inner, base, stdin, depth + 1)
        elif program == "find" and (runs := [at for at, word in enumerate(rest) if word.startswith("-exec")]):
            yield from self._unwrapped(rest[runs[0] + 1 :], base, "", depth + 1)
        elif program == "python" and rest[:1] == ["-m"]:
            yield from self._unwrapped(rest[1:], base, stdin, depth + 1)
        elif program in SHELLS or program in ("su", "cmd", "pwsh", "powershell"):
            for script in (" ".join(rest),) if program == "eval" else (*command.operands, stdin):
                self._nested(script)
        elif program in INTERPRETERS:
            for script in shell_calls(" ".join(rest)):
                self._nested(script)

    def _nested(self, text: str) -> list[Command]:
        found = (
            _ShellReader(self.depth + 1, self.variables, self.folder, self.tokens).read(text) if text else []
        )
        self.found += found
        return found


def shell_calls(code: str) -> list[str]:
    """The command lines that a program's source hands to a shell, as in `os.system("...")`."""
    return [_quoted_words(call[1]) for call in _SHELL_IN_CODE.finditer(code)]


def _quoted_words(code: str) -> str:
    return " ".join(first or second for first, second in re.findall(r"'([^']*)'|\"([^\"]*)\"", code))


def _wrapped(program: str, words: list[str]) -> list[str]:
    valued, leading = _WRAPPERS[program]
    at = 0
    while at < len(words) and (words[at].startswith("-") or leading):
        leading -= not words[at].startswith("-")
        at += 2 if words[at] in valued.split() else 1
    return words[at:]


def _unescaped(found: re.Match[str]) -> str:
    return codecs.decode(found[0], "unicode_escape")
