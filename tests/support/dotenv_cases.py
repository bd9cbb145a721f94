"""Lines of a `.env` file, with what OpenClaw reads from each. The interop tests confirm them."""

DOTENV_CASES = [
    ("A=abc#def", {"A": "abc"}),
    ("A: colon", {"A": "colon"}),
    ("A:tight", {}),
    ("A=`tick`", {"A": "tick"}),
    (r'A="C:\temp\bin"', {"A": r"C:\temp\bin"}),
    (r"A='a\\b\n'", {"A": r"a\\b\n"}),
    (r'A="one\ntwo"', {"A": "one\ntwo"}),
    (r'A="say \"hi\"" # note', {"A": r"say \"hi\""}),
    ('A="C:\\dir\\"\nB=1', {"A": "C:\\dir\\", "B": "1"}),
    ('A="two\r\nB=lines # kept"\rC=3', {"A": "two\nB=lines # kept", "C": "3"}),
    ('A="open\nB=2', {"A": '"open', "B": "2"}),
    ("A='x' y", {"A": "'x' y"}),
    ("  export  A = spaced out  \nexport=1", {"A": "spaced out", "export": "1"}),
    ("A=\nB=${A}\nC", {"A": "", "B": "${A}"}),
    ("A=1\n# A=2\nA=3", {"A": "3"}),
    ("a.b=1\n1A=2\nA-B=3\nÄ=4", {}),
]
