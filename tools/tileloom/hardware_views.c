#include "hardware_views.h"

#include "plan/ranking.h"
#include "report/page.h"
#include "report/trace.h"

static bool wants_views(const invocation *invocation) {
  return has_flag(invocation, "trace") || has_flag(invocation, "report");
}

void prepare_views(const invocation *invocation, tl_execution_options *options) {
  if (wants_views(invocation))
    options->run.recording = TL_NEW(invocation->job->arena, tl_recording);
}

static int chosen_rank(const results *results) {
  return results->measurements.count ? results->measurements.items[0].rank : 0;
}

// Its remarks have been made once already.
static bool simulate(tl_job *job, const tl_request *request, const tl_execution_options *given,
                     const results *results, tl_recording *recording, tl_files *files) {
  tl_job quiet = {job->arena};
  tl_request unsaved = tl_request_without(job->arena, request, "output emit");
  tl_request chosen = tl_request_for_plan(
      job->arena, &unsaved, results->ranking->plans.items[chosen_rank(results)].spelling);
  TL_APPEND(job->arena, chosen.options, (tl_option){"no-store", ""});
  tl_execution_options options = {tl_device_find(job, "sim"), given->run, given->inputs};
  options.run.timing_only = true;
  options.run.recording = recording;
  tl_compilation compilation;
  tl_execution execution;
  bool ok = tl_compile(&quiet, &chosen, NULL, &compilation) &&
            tl_execute(&chosen, &compilation, &options, &execution);
  tl_compilation_release(&compilation);
  *files = compilation.files;
  if (!ok)
    tl_job_adopt(job, &quiet);
  return ok;
}

bool write_views(const invocation *invocation, const tl_request *request,
                 const tl_execution_options *options, const results *results) {
  if (!wants_views(invocation))
    return true;
  tl_job *job = invocation->job;
  tl_recording recording = options->run.recording ? *options->run.recording : (tl_recording){0};
  tl_files files = results->compilation.files;
  if (!recording.machine && !simulate(job, request, options, results, &recording, &files))
    return false;
  tl_page_subject subject = {&results->compilation,
                             results->ranking,
                             chosen_rank(results),
                             &files,
                             &recording,
                             options->run.one_chip && recording.machine->chip_count > 1};
  return (!has_flag(invocation, "trace") ||
          write_flagged_file(invocation, "trace", tl_trace_text(job->arena, &recording))) &&
         (!has_flag(invocation, "report") ||
          write_flagged_file(invocation, "report", tl_program_page(job->arena, &subject)));
}
