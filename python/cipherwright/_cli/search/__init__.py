"""Search for new S-boxes and linear layers, and for cheap circuits."""

COMMANDS = {
    "branch": "S-boxes with high branch numbers and few gates",
    "shift-invariant": "S-boxes for threshold implementations",
    "low-latency": "4-bit S-boxes with a low path delay",
    "rotations": "row rotations with the best trails, for a bit-sliced S-box",
    "cell-permutation": "cell permutations for a round like uLBC's, or for its key schedule",
    "xor-rotate": "sums of rotations with many active S-boxes and short AVR code",
    "mds": "cheap MDS and almost-MDS matrices; the branch numbers of any matrix",
    "construct": "join three small S-boxes, and check the conditions for branch number 3",
    "pool": "small S-boxes from short instruction sequences",
    "xor-program": "a short XOR program for a matrix",
    "measure": "the depth, area and path delay of a circuit",
}
EXAMPLE = "branch --structure bridge"
