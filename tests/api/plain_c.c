/* The interface from C99, with nothing else linked. The tests also run this under MATLAB's older libstdc++. */

#include <stdio.h>

#include "refocal/refocal.h"

int main(void) {
  float input[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  float result[2][4] = {{0}};
  const refocal_array from = {.type = REFOCAL_FLOAT32, .rank = 2, .shape = {2, 4}, .data = input};
  refocal_array to = from;
  to.data = result;

  refocal_context* context = NULL;
  refocal_pipeline* pipeline = NULL;
  refocal_job* job = NULL;
  const int failed =
      refocal_api_version() < REFOCAL_API_VERSION || refocal_context_create(&context) ||
      refocal_pipeline_create(REFOCAL_ROW_MAJOR, &pipeline) ||
      /* An exception inside the library, which must not need the host's libstdc++. */
      refocal_pipeline_parse(pipeline, "wrong = 1") != REFOCAL_BAD_INPUT ||
      refocal_pipeline_parse(pipeline, "stage = [{ type = 'convolve', kernel = [0, 0, 2], method = 'fft' }]") ||
      refocal_pipeline_set_text(pipeline, "chunk", "16B") || refocal_prepare(context, pipeline, &from, NULL, &job) ||
      refocal_job_run(job, &from, &to, NULL, NULL);
  if (failed) printf("failed: %s\n", refocal_error_message());
  refocal_job_destroy(job);
  refocal_pipeline_destroy(pipeline);
  refocal_context_destroy(context);

  printf("%.3f %.3f\n", result[0][1], result[1][3]);
  return failed || result[1][3] < 13.999F || result[1][3] > 14.001F;
}
