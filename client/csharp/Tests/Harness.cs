using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack.Tests
{
    /// <summary>Runs the one case that is named. tests/system/languages/test_csharp.py starts the services, and calls this.</summary>
    internal static class Harness
    {
        public static async Task Main(string[] arguments)
        {
            string[] name = arguments[0].Split('.');
            var method = Type.GetType($"Haversack.Tests.{name[0]}", throwOnError: true)!.GetMethod(name[1])!;
            await (method.Invoke(null, arguments.Skip(1).ToArray<object>()) as Task ?? Task.CompletedTask);
        }

        /// <summary>Has the services changed, and waits until that is done.</summary>
        public static void Ask(string what)
        {
            Console.WriteLine(what);
            Equal("done", Console.ReadLine());
        }

        public static HaversackClient Connect(Action<HaversackOptions>? change = null)
        {
            var options = HaversackOptions.FromEnvironment();
            change?.Invoke(options);
            return new HaversackClient(options);
        }

        public static HaversackClient ConnectAsAdmin() => Connect(options => options.Token = Environment.GetEnvironmentVariable("ADMIN_TOKEN")!);

        public static string NewId() => Guid.NewGuid().ToString("N");

        public static async Task<string> NewOwnerAsync(HaversackClient client, string template = "player") =>
            (await client.Inventory.CreateAsync(NewId(), template)).Owner;

        public static Transaction Wages(string player) => new() { Owner = player, Operations = { Ops.Add("gold", 1) } };

        public static void Equal<T>(T expected, T actual)
        {
            if (!Equals(expected, actual))
            {
                throw new InvalidOperationException($"Expected {expected}, and got {actual}");
            }
        }

        public static void Same<T>(IEnumerable<T> actual, params T[] expected) => Equal(string.Join(", ", expected), string.Join(", ", actual));

        public static async Task<T> ThrowsAsync<T>(Func<Task> call) where T : Exception
        {
            try
            {
                await call();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"Expected {typeof(T).Name}");
        }
    }
}
