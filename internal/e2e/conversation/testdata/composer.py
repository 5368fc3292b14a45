"""A stand-in for an agent CLI. It answers "NAME heard N: PROMPT IN CAPITALS" and logs each submission to NAME.log."""

import argparse
import json
import os
import re
import select
import sys
import time
import tty
import uuid

parser = argparse.ArgumentParser()
option = parser.add_argument
option("--name", default="agent")
option("--alt", action="store_true", help="draw everything again on the alternate screen")
option("--own-cursor", action="store_true", help="hide the cursor and draw an inverse cell")
option("--window", type=float, default=0.12, help="Enter this soon after text is a newline")
option("--swallow", type=int, default=0, help="so many further Enters are newlines too")
option("--slow", type=float, default=0, help="seconds spent on each byte")
option("--suggest", action="store_true", help="offer the last prompt again, dim, for Enter to send")
option("--think", type=float, default=0.05, help="seconds of silence before the answer")
option("--transcript", choices=["claude", "codex"])
option("--late", type=float, default=0, help="seconds until the transcript has anything of the turn")
option("--trust", choices=["yes-first", "no-first", "mention"])
args = parser.parse_args()

if os.environ.get("CLAUDECODE") or os.environ.get("CLAUDE_CODE_CHILD_SESSION"):
    sys.exit("cannot start inside another agent")

WIDTH = 60
talk, shown, box_rows, timers = [], 0, 0, []
text, suggestion, typed_at, menu, choice, count = "", "", 0, None, 0, 0


def wrap(lead, words):
    rows = [line[i : i + WIDTH] for line in words.split("\n") for i in range(0, len(line) or 1, WIDTH)]
    return [("  " if i else lead) + row for i, row in enumerate(rows)]


def draw():
    global shown, box_rows
    if menu:
        box = [menu[0]] + [f"{'❯' if i == choice else ' '} {i + 1}. {item}" for i, item in enumerate(menu[1:])]
    else:
        box = ["─" * WIDTH] + wrap("> ", text)
    out = "\x1b[H\x1b[2J" if args.alt else "\r" + "\x1b[A" * box_rows + "\x1b[J"
    out += "\r\n".join((talk[-25:] if args.alt else talk[shown:]) + box)
    shown, box_rows = len(talk), len(box) - 1
    column = len(box[-1]) + 1
    if args.own_cursor:
        out += "\x1b[7m \x1b[0m"
    if suggestion and not text:
        # Its cursor stands after a suggestion, just as after typed text.
        out, column = out + f"\x1b[2m{suggestion}\x1b[0m", column + len(suggestion)
    out += f"\r\n{'─' * WIDTH}\r\n  ? for shortcuts"
    if args.own_cursor:
        box_rows += 2
    else:
        out += f"\x1b[2A\x1b[{column}G"
    os.write(1, f"\x1b[?2026h{out}\x1b[?2026l".encode())


def after(seconds, action):
    timers.append((time.time() + seconds, action))
    timers.sort(key=lambda timer: timer[0])


def append(path, data):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "a") as f:
        f.write(data)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def assistant(words, **more):
    content = [{"type": "text", "text": words}]
    return {"type": "assistant", "message": {"id": words, "content": content, "stop_reason": "end_turn"}, **more}


def event(**payload):
    return {"type": "event_msg", "payload": payload}


if args.transcript == "codex":
    transcript = f"{os.environ['CODEX_HOME']}/sessions/2026/01/02/rollout-{uuid.uuid4()}.jsonl"
    append(transcript, lines({"type": "session_meta", "payload": {"cwd": os.getcwd()}}))
else:
    transcript = f"{os.environ['CLAUDE_CONFIG_DIR']}/projects/{re.sub('[^A-Za-z0-9]', '-', os.getcwd())}/{uuid.uuid4()}.jsonl"


def record_turn(prompt, answer):
    if args.transcript == "codex":
        start, end = lines(event(type="user_message", message=prompt)), lines(event(type="task_complete", last_agent_message=answer))
    else:
        start = lines({"type": "user", "message": {"content": prompt}})
        end = lines(assistant(answer), assistant("an aside", isSidechain=True), {"type": "system", "subtype": "turn_duration"})
    after(args.late, lambda: append(transcript, start))
    if prompt != "delete it":
        after(args.late + args.think, lambda: append(transcript, end[:70]))
        after(args.late + args.think + 0.05, lambda: append(transcript, end[70:]))


def say(answer):
    talk.extend(wrap("● ", answer))
    draw()


def submit(prompt):
    global count, suggestion, menu, choice
    append(args.name + ".log", lines(prompt))
    count += 1
    answer = f"{args.name} heard {count}: {prompt.upper()}"
    talk.extend(wrap("> ", prompt))
    if args.suggest:
        suggestion = prompt
    if prompt == "delete it":
        menu, choice = ["Do you want to proceed?", "Yes", "No"], 0
    else:
        after(args.think, lambda: say(answer))
    if args.transcript:
        record_turn(prompt, answer)


def press(key):
    global text, typed_at, menu, choice
    if menu:
        choice += {"\x1b[A": -1, "\x1b[B": 1}.get(key, 0)
        if key == "\r":
            append(args.name + ".log", lines(menu[1 + choice]))
            menu = None
    elif key == "\x03":
        sys.exit()
    elif key != "\r":
        text, typed_at = text + key.removeprefix("\x1b[200~").removesuffix("\x1b[201~").replace("\r", "\n"), time.time()
    elif time.time() - typed_at < args.window:
        text += "\n"
    elif args.swallow:
        text, args.swallow = text + "\n", args.swallow - 1
    else:
        prompt, text = text.strip() or suggestion, ""
        submit(prompt)


tty.setraw(0)
os.write(1, b"\x1b[?2004h" + b"\x1b[?1049h" * args.alt + b"\x1b[?25l" * args.own_cursor)
if args.trust == "mention":
    talk.append("Tip: we no longer ask 'Do you trust this folder?'. Press Enter to send.")
elif args.trust:
    choices = ["Yes, I trust this folder", "No, exit"]
    menu = ["Is this a project you created or one you trust?"] + choices[:: 1 if args.trust == "yes-first" else -1]
draw()
KEY = re.compile(rb"\x1b\[200~.*?\x1b\[201~|\x1b\[[AB]|[\xc0-\xdf].|[\xe0-\xef]..|[^\x1b\x80-\xff]", re.S)
unread = b""
while True:
    if select.select([0], [], [], max(0, timers[0][0] - time.time()) if timers else 60)[0]:
        unread += os.read(0, 1 if args.slow else 65536)
        while key := KEY.match(unread):
            unread = unread[key.end() :]
            press(key[0].decode())
        draw()
        time.sleep(args.slow)
    while timers and timers[0][0] <= time.time():
        timers.pop(0)[1]()
