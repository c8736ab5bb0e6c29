# Builds build/play. The Debian packages that it needs are listed in .ci/install-cpp.
.PHONY: play
play:
	cmake -S . -B build
	+cmake --build build
