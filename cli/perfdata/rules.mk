# SPDX-License-Identifier: GPL-2.0-only
# The fuzzer; selftests/fuzz/run gives the flags.
$(BUILD)/recording: $(BUILD)/selftests/fuzz/recording.o $(filter-out %/cmd/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS) -lm
