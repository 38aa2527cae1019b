from alzfuse.cli.main import main

main()
