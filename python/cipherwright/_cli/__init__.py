"""A workbench for lightweight symmetric cryptography."""

# Each command is a module here with `configure(parser)` and `run(args, output)`, or a package with
# COMMANDS of its own. Only the chosen one is imported, which keeps the start quick.
COMMANDS = {
    "evaluate": "print the design report for a cipher",
    "list": "list the catalogue",
    "reproduce": "recompute the papers' figures",
    "sbox": "analyse an S-box",
    "trail": "find the best differential or linear trails",
    "cluster": "count, list and sum the trails up to a weight",
    "experiment": "measure a differential or a correlation on the real cipher",
    "impossible": "find impossible differentials and zero-correlation hulls",
    "integral": "find integral distinguishers",
    "degree": "bound the algebraic degree",
    "boomerang": "estimate boomerang and rectangle distinguishers",
    "differential-linear": "estimate differential-linear distinguishers",
    "structural": "check invariants, self-similarity, equations and key diffusion",
    "saturation": "run the statistical saturation experiment",
    "hardness": "time a SAT solver on a random secret, round by round",
    "margin": "estimate the rounds that attacks reach, and the margin",
    "search": "search for new S-boxes and linear layers",
    "explore": "rank the variants of a design by their cost at equal security",
    "generate": "write C, assembly or Verilog, plain or masked",
    "cost": "measure and rank size, cycles and area",
    "verify": "prove or refute the probing security of masked code or a gadget",
    "leakage": "simulate power traces of generated code and test them",
    "ttest": "test measured traces for leakage",
    "block": "run a cipher with a raw key: blocks, CTR, CBC, CMAC, GCM or ICEPOLE",
    "encrypt": "encrypt and authenticate a file or pipe",
    "decrypt": "verify and decrypt one",
    "keygen": "make a key file for them",
    "bench": "measure throughput, beside OpenSSL's AES",
}
# In the help, a heading stands before each of these.
HEADINGS = {"sbox": "analyse", "search": "design", "generate": "implement", "block": "encrypt"}
EXAMPLE = "evaluate pipo-128"
