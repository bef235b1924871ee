// A tool that meets a fault, or runs out of memory, ends with a message and TL_RUN_FAILED.
#ifndef TL_TOOLS_FAULTS_H
#define TL_TOOLS_FAULTS_H

// Also covers an overflow of the calling thread's stack.
void report_faults(void);
// For that thread to call before it ends.
void leave_fault_stack(void);

#endif
