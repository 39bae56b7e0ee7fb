enum {
  MOCK_COPY,            // Outputs the file, which it reads in pieces of many sizes.
  MOCK_BABBLE,          // Writes the file to the socket, as if it were messages.
  MOCK_SPIN,            // Outputs its process id and 100,000 zeros, and never ends.
  MOCK_CRASH,           // Overflows its stack.
  MOCK_ALLOCATE,        // Takes MOCK_ALLOCATED_BYTES without checking, and outputs a byte.
  MOCK_SHOW_NEW_MEMORY, // Outputs MOCK_SHOWN_BYTES as malloc gives them, after freeing blocks that were in use.
  MOCK_OPEN_A_FILE,     // Outputs 1 if it can open a file, or else 0.
};

enum { MOCK_ALLOCATED_BYTES = 16 << 20, MOCK_SHOWN_BYTES = (1 << 18) - 16 };
