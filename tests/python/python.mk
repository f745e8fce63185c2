# make test-python   install the package from a wheel and from a git URL, and test both installs

.PHONY: test-python
test-python:
	@$(SETUP) test python
	@$(MAKE) wheel
	@PYTHON='$(PYTHON)' $(MAKE) test TESTS='tests/python/from_git.sh tests/python/from_wheel.sh'
