"""The programs that a line of shell starts, each as its words."""

import re
import shlex

KEYWORDS = {"do", "done", "if", "then", "else", "fi", "while", "!", "{", "}"}
SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")


def script_of(text):
    """The script of this project that the line starts with."""
    found = re.match(r"(scripts|bench|\.ci)/[\w-]+(?= |$)", text)
    return found and found[0]


def words_of(text):
    lines = [re.sub(r"(^|\s)#[^'\"]*$|\s\s#.*", "", line) for line in text.replace("\\\n", " ").splitlines()]
    lexer = shlex.shlex(" ; ".join(lines), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    return list(lexer)


def programs_in(text):
    """Without redirections, assignments, and the sudo or ssh before a program."""
    found, words = [[]], iter(words_of(SUBSTITUTION.sub("_", text)))
    for word in words:
        if re.fullmatch(r"&?[<>]+&?", word):
            if found[-1] and found[-1][-1] == "2":
                found[-1].pop()
            next(words, None)
        elif re.fullmatch(r"[|&;()]+", word):
            found.append([])
        elif not found[-1] and word == "ssh":
            next(words, None)
        elif found[-1] or not (word in KEYWORDS or word == "sudo" or re.match(r"\w+=", word)):
            found[-1].append(word)
    inner = [program for part in SUBSTITUTION.findall(text) for program in programs_in(part)]
    return [program for program in found if program and program[0] != "for"] + inner
