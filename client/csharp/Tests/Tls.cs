using System;
using System.Security.Cryptography.X509Certificates;
using System.Threading.Tasks;
using static Haversack.Tests.Harness;

namespace Haversack.Tests
{
    /// <summary>Tries a call and a stream under the TLS settings that the caller chose.</summary>
    internal static class Tls
    {
        public static async Task IsRefused()
        {
            using var client = Connect(options => options.Timeout = TimeSpan.FromSeconds(3));
            await Task.WhenAll(
                ThrowsAsync<UnavailableException>(() => client.Inventory.CreateAsync("ada", "player")),
                ThrowsAsync<UnavailableException>(() => client.Inventory.ReadInventoryAsync("ada")));
        }

        public static async Task IsNotSupported()
        {
#pragma warning disable SYSLIB0026 // An empty one will do, since it is refused unread.
            using var certificate = new X509Certificate2();
#pragma warning restore SYSLIB0026
            await ThrowsAsync<PlatformNotSupportedException>(() => Task.FromResult(Connect(options => options.Authority = certificate)));
            await ThrowsAsync<PlatformNotSupportedException>(() => Task.FromResult(Connect(options => options.ClientCertificate = certificate)));
        }

        public static async Task IsAccepted()
        {
            using var certificate = new X509Certificate2(Environment.GetEnvironmentVariable("HAVERSACK_PFX_FILE")!, "secret");
            using var client = Connect(options => options.ClientCertificate = certificate);
            Equal(100, (await client.Inventory.ReadInventoryAsync(await NewOwnerAsync(client))).Count("gold"));
        }
    }
}
