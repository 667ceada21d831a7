/** From linux/audit.h and each architecture's unistd.h. */
const ARCHITECTURES: Record<string, Architecture> = {
  x64: { id: 0xc000003e, socket: 41, socketpair: 53, clone: 56, forks: [57, 58], ptrace: [101, 311], keys: 248 },
  arm64: { id: 0xc00000b7, socket: 198, socketpair: 199, clone: 220, forks: [], ptrace: [117, 271], keys: 217 },
};

interface Architecture {
  id: number;
  socket: number;
  socketpair: number;
  clone: number;
  /** `fork` and `vfork`. */
  forks: number[];
  /** `ptrace` and `process_vm_writev`. */
  ptrace: number[];
  /** `add_key`, which `request_key` and `keyctl` follow. */
  keys: number;
}

const [IO_URING_SETUP, CLONE3, X32_CALLS] = [425, 435, 0x40000000];
const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 5, 0xf];
const CLONE_THREAD = 0x10000;

/** Classic BPF. A jump says how many instructions to skip if its test holds, and if it does not. */
type Instruction = [code: number, operand: number, ifTrue?: number, ifFalse?: number];
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
/** Offsets in `struct seccomp_data`. */
const [CALL, ARCHITECTURE, ARGUMENTS] = [0, 4, 16];
const ALLOW: Instruction = [RETURN, 0x7fff0000];
const NOT_PERMITTED: Instruction = [RETURN, 0x50000 + 1];
const NO_SUCH_CALL: Instruction = [RETURN, 0x50000 + 38];

export function canFilter(): boolean {
  return process.arch in ARCHITECTURES;
}

/** A seccomp program that closes what namespaces leave open, such as a Unix socket that lies in the workspace. */
export function systemCallFilter(childProcesses: boolean): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new Error(`There is no sandbox for ${process.arch}.`);
  const { id, socket, socketpair, clone, forks, ptrace, keys } = architecture;
  const threadsOnly = [
    ...refuse(forks, NOT_PERMITTED),
    // A filter cannot read the flags of `clone3`. The C library falls back on `clone`.
    ...refuse([CLONE3], NO_SUCH_CALL),
    ...allowOnly(clone, 0, [CLONE_THREAD], CLONE_THREAD),
  ];
  return assemble([
    // A 32-bit call has another number, and would pass for a harmless one.
    [LOAD, ARCHITECTURE],
    [IF_EQUAL, id, 1, 0],
    NO_SUCH_CALL,
    [LOAD, CALL],
    [IF_AT_LEAST, X32_CALLS, 0, 1],
    NO_SUCH_CALL,
    // io_uring opens sockets without a system call, and the user's key ring belongs to no namespace.
    ...refuse([IO_URING_SETUP, keys, keys + 1, keys + 2], NO_SUCH_CALL),
    ...refuse(ptrace, NOT_PERMITTED),
    // These families reach no further than the sandbox's own empty network.
    ...allowOnly(socket, 0, [AF_INET, AF_INET6, AF_NETLINK]),
    // Not datagram pairs, whose sockets can still send to any address.
    ...allowOnly(socketpair, 1, [SOCK_STREAM, SOCK_SEQPACKET], SOCK_TYPE_MASK),
    ...(childProcesses ? [] : threadsOnly),
    ALLOW,
  ]);
}

function refuse(calls: number[], answer: Instruction): Instruction[] {
  return calls.flatMap((call): Instruction[] => [[IF_EQUAL, call, 0, 1], answer]);
}

function allowOnly(call: number, argument: number, values: number[], mask = 0xffffffff): Instruction[] {
  const check: Instruction[] = [
    [LOAD, ARGUMENTS + 8 * argument],
    [AND, mask],
    ...values.flatMap((value): Instruction[] => [[IF_EQUAL, value, 0, 1], ALLOW]),
    NOT_PERMITTED,
  ];
  return [[IF_EQUAL, call, 0, check.length], ...check];
}

function assemble(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, operand, ifTrue = 0, ifFalse = 0]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([ifTrue, ifFalse], 8 * index + 2);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  }
  return bytes;
}
