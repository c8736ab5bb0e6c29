from haversack_tools.cli import main

main()
